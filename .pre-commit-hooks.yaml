- id: kg-verify
  name: kg verify
  description: Fail if the commit adds an error or a warning to the wiki.
  entry: kg verify --staged
  language: python
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
  # Deleting one file can break any page, so it always checks the whole wiki.
  always_run: true
  pass_filenames: false
