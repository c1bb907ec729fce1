-- Which models share a backbone: the same large weights, in whatever format?
-- :min_bytes = 1024
WITH held AS (
  SELECT hash, max(bytes) AS bytes, sort_array(collect_set(path)) AS paths
  FROM tensors
  WHERE hash IS NOT NULL AND bytes >= CAST(:min_bytes AS BIGINT)
  GROUP BY hash
)
SELECT sum(bytes) AS shared_bytes, count(*) AS tensors, size(paths) AS models,
       concat_ws(' ', paths) AS paths
FROM held
WHERE size(paths) > 1
GROUP BY held.paths
ORDER BY shared_bytes DESC, paths
