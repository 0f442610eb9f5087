"""Body syntaxes beyond CommonMark and wikilinks, one module each.

A `mask_*` function rewrites text so that the CommonMark parser reads the syntax. It keeps the
length of the text, so the parser's offsets are valid in the original.
"""
