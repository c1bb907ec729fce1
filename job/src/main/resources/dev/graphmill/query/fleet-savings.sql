-- What does the fleet save in processor time, memory and storage, by `--measure`?
WITH chosen AS (
  SELECT *, coalesce(requests_per_second, 1) / 1000 AS cores_per_millisecond FROM forms WHERE outcome = 'chosen')
SELECT resource, before, after, before - after AS saved, round(100 * try_divide(before - after, before), 1) AS percent
FROM (
  SELECT 'cores' AS resource, sum(step_millis_before * cores_per_millisecond) AS before,
         sum(step_millis_after * cores_per_millisecond) AS after FROM chosen
  UNION ALL
  SELECT 'memory_mb', sum(memory_bytes_before) / 1e6, sum(memory_bytes_after) / 1e6 FROM chosen
  UNION ALL
  SELECT 'storage_mb', sum(folder_bytes_before) / 1e6, sum(folder_bytes_after) / 1e6 FROM rewrites)
ORDER BY resource
