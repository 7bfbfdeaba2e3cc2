-- Predicts 'species' with a decision tree. Written for SQLite.
-- NULL, NaN and empty text are missing. A category matches exactly, letter case and spaces too.
-- unseen names the first column that holds a category the model never saw.
-- treegen dialect=sqlite
SELECT
  t.*,
  `prediction`,
  `probability_Adelie`,
  `probability_Chinstrap`,
  `probability_Gentoo`,
  `rule`,
  CASE
    WHEN CAST(t.`island` AS TEXT) COLLATE BINARY NOT IN ('Biscoe', 'Dream', 'Torgersen', '') THEN 'island'
  END AS `unseen`
FROM `penguins` AS t
-- Fails if the table already has a column with an output's name. If so, export with a prefix.
LEFT JOIN (SELECT 0 AS `unseen`) AS _tg_new ON 1 IN (`unseen`)
LEFT JOIN (
  SELECT column1 AS `rule`, column2 AS `prediction`, column3 AS `probability_Adelie`, column4 AS `probability_Chinstrap`, column5 AS `probability_Gentoo`
  FROM (VALUES
    (1, 'Adelie', 138/139.0, 1/139.0, 0.0),
    (2, 'Chinstrap', 0.0, 1.0, 0.0),
    (3, 'Adelie', 8/9.0, 0.0, 1/9.0),
    (4, 'Adelie', 0.75, 0.0, 0.25),
    (5, 'Chinstrap', 1/59.0, 58/59.0, 0.0),
    (6, 'Chinstrap', 2/7.0, 5/7.0, 0.0),
    (7, 'Gentoo', 0.0, 0.0, 1.0)
  )
) AS _tg_outcomes ON _tg_outcomes.`rule` = CASE
  WHEN CAST(t.`flipper_length_mm` AS REAL) > 206.5 THEN CASE
    WHEN CAST(t.`island` AS TEXT) COLLATE BINARY IN ('Dream', 'Torgersen') THEN 6
    ELSE 7
  END
  WHEN CAST(t.`bill_length_mm` AS REAL) > 43.4 THEN CASE
    WHEN CAST(t.`island` AS TEXT) COLLATE BINARY IN ('Biscoe', 'Torgersen') THEN 4
    ELSE 5
  END
  WHEN t.`bill_length_mm` <= CAST(42.35 AS REAL) THEN 1
  WHEN t.`bill_depth_mm` <= CAST(17.5 AS REAL) THEN 2
  ELSE 3
END
