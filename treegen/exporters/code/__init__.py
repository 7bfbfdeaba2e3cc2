"""The model as source code. A language is a `Language` record of spellings, and its templates.

The modules here serve every language: names, tests, nested ifs and the words beside a leaf.
"""
