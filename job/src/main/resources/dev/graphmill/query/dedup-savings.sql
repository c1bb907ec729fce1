-- How many bytes would it save to store each distinct weight once?
WITH stored AS (
  -- The graphs of one file share its checkpoint.
  SELECT hash, max(bytes) AS bytes, path, max(copies) AS copies
  FROM (SELECT hash, max(bytes) AS bytes, path, count(*) AS copies FROM tensors
        WHERE hash IS NOT NULL GROUP BY hash, path, graph_index)
  GROUP BY hash, path
), each_value AS (
  SELECT max(bytes) AS bytes, sum(copies) AS copies, count(*) AS models FROM stored GROUP BY hash
)
SELECT sum(bytes * copies) AS bytes_stored, sum(bytes * (copies - 1)) AS bytes_saved,
       sum(bytes * (copies - models)) AS within_models, sum(bytes * (models - 1)) AS across_models
FROM each_value
