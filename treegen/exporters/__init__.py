"""Writing a model in one of the formats of `formats.FORMATS`, each imported when first used."""
