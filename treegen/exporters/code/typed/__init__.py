"""Source files whose rows are typed: JavaScript, TypeScript, Java, Go and C#.

A language is a `TypedLanguage` record, and a template that holds its row, its four public functions
and its small helpers. The trees, the data and the arithmetic come from templates/typed/, for all.
"""
