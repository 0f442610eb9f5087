from kg.cli import main

if __name__ == "__main__":  # The worker processes of `kg serve` also import this module.
    main()
