-- treegen 0.2.0 format=sql model=625192a9a293 code=c9eab77e5855
-- Predicts 'species' with a decision tree. Written for SQLite.
-- NULL, NaN and empty text are missing. Text that cannot be read is an error.
-- A category matches exactly, letter case and spaces too.
-- unseen names the first column that holds a category the model never saw.
-- Expects island: "Dream " is Dream; -999 is missing
-- Expects bill_length_mm: 50,5 mm or 50.5; -999 is missing
-- Expects bill_depth_mm: -999 is missing
-- treegen dialect=sqlite
WITH gap_words AS (
  VALUES
    (''), ('#div/0!'), ('#n/a'), ('#na'), ('#name?'), ('#null!'),
    ('#num!'), ('#ref!'), ('#value!'), ('(null)'), ('-'), ('--'),
    ('-nan'), ('.'), ('<na>'), ('?'), ('\n'), ('n.a.'),
    ('n/a'), ('na'), ('nan'), ('nat'), ('none'), ('null'),
    ('–'), ('—'), ('？')
),
inputs AS (
  SELECT
    CASE CAST(t.`island` AS TEXT) COLLATE BINARY
      WHEN 'Dream ' THEN 'Dream'
      ELSE CASE WHEN CAST(t.`island` AS TEXT) COLLATE BINARY NOT IN ('', '-999.0', '-999') THEN CAST(t.`island` AS TEXT) COLLATE BINARY END
    END AS `island`,
    NULLIF(CASE
      WHEN typeof(t.`bill_length_mm`) IN ('integer', 'real') THEN CAST(t.`bill_length_mm` AS REAL)
      WHEN TRIM(t.`bill_length_mm`, char(9, 10, 13, 32)) = '-999' THEN NULL
      WHEN LTRIM(LOWER(TRIM(t.`bill_length_mm`)), '+-') IN ('inf', 'infinity')
        THEN CASE WHEN t.`bill_length_mm` LIKE '%-%' THEN -9e999 ELSE 9e999 END
      ELSE COALESCE(
        (
          WITH cell AS (SELECT TRIM(t.`bill_length_mm`, char(9, 10, 13, 32)) AS s),
          unwrapped AS (
            SELECT CASE
              WHEN s GLOB '* mm' THEN substr(s, 1, length(s) - 3)
              WHEN s GLOB '*mm' THEN substr(s, 1, length(s) - 2)
              ELSE s
            END AS s FROM cell
          ),
          marked AS (SELECT s, ' ' || REPLACE(REPLACE(s, '.', 'x'), ',', '.') || ' ' AS marked FROM unwrapped),
          plain AS (
            SELECT CASE
              WHEN ltrim(s, '+-') GLOB '[1-9]*.[0-9][0-9][0-9]' AND length(ltrim(s, '+-')) <= 7 THEN NULL
              WHEN s GLOB '*.*' THEN s
              ELSE replace(trim(marked), '_', '')
            END AS s FROM marked
          )
          SELECT CASE
            WHEN s <= CAST(9e999 AS REAL) THEN CAST(s AS REAL)
          END FROM plain
        ),
        CASE
          WHEN LOWER(TRIM(t.`bill_length_mm`, char(9, 10, 13, 32))) NOT IN (SELECT * FROM gap_words)
            AND TRIM(t.`bill_length_mm`, char(9, 10, 13, 32)) <> '-999'
            THEN json_extract('0', 'Not a number in column bill_length_mm: ' || t.`bill_length_mm`)
        END
      )
    END, -999) AS `bill_length_mm`,
    NULLIF(CASE
      WHEN t.`bill_depth_mm` <= CAST(9e999 AS REAL) THEN CAST(t.`bill_depth_mm` AS REAL)
      WHEN LTRIM(LOWER(TRIM(t.`bill_depth_mm`)), '+-') IN ('inf', 'infinity')
        THEN CASE WHEN t.`bill_depth_mm` LIKE '%-%' THEN -9e999 ELSE 9e999 END
      WHEN LOWER(TRIM(t.`bill_depth_mm`, char(9, 10, 13, 32))) NOT IN (SELECT * FROM gap_words)
        AND TRIM(t.`bill_depth_mm`, char(9, 10, 13, 32)) <> '-999'
        THEN json_extract('0', 'Not a number in column bill_depth_mm: ' || t.`bill_depth_mm`)
    END, -999) AS `bill_depth_mm`
),
routed AS (
  SELECT CASE
    WHEN `bill_length_mm` > 42.35 THEN CASE
      WHEN `island` IN ('Biscoe', 'Torgersen') THEN CASE
        WHEN `bill_depth_mm` > 17.5 THEN 4  -- Adelie: 10 of 10 rows
        ELSE 3  -- Gentoo: 120 of 120 rows
      END
      ELSE 5  -- Chinstrap: 67 of 69 rows
    END
    WHEN `bill_depth_mm` > 15 THEN 2  -- Adelie: 139 of 140 rows
    ELSE 1  -- Gentoo: 4 of 5 rows
  END AS `rule`
  FROM inputs
),
outcomes (
  `rule`, `prediction`, `probability_Adelie`,
  `probability_Chinstrap`, `probability_Gentoo`, `unseen`
) AS (
  VALUES
    (1, 'Gentoo', 0.3725, 0.0039, 0.6236, NULL),
    (2, 'Adelie', 0.9881, 0.008, 0.0039, NULL),
    (3, 'Gentoo', 0.0051, 0.0012, 0.9937, NULL),
    (4, 'Adelie', 0.8675, 0.0026, 0.1299, NULL),
    (5, 'Chinstrap', 0.0321, 0.9311, 0.0368, NULL)
  -- No more rows, but SQLite expects many, and so indexes them.
  UNION ALL SELECT * FROM outcomes WHERE 0
)
SELECT
  t.*,
  `prediction`,
  `probability_Adelie`,
  `probability_Chinstrap`,
  `probability_Gentoo`,
  `rule`,
  COALESCE(
    CASE
      WHEN CAST(t.`island` AS TEXT) COLLATE BINARY NOT IN ('Biscoe', 'Dream', 'Torgersen', '', '-999.0', '-999', 'Dream ') THEN 'island'
    END,
    `unseen`  -- NULL, but an error if the table has a column of this name
  ) AS `unseen`
FROM `penguins` AS t
LEFT JOIN outcomes ON outcomes.`rule` = (SELECT `rule` FROM routed)
