-- Which one op blocks the most models from the run's --target?
WITH blocked AS (
  SELECT op, path, count(*) OVER (PARTITION BY path) AS blockers
  FROM (SELECT DISTINCT op, path FROM findings WHERE rule = 'target-blocker' AND severity != 'info')
)
SELECT op, count(*) AS models, count_if(blockers = 1) AS models_with_no_other_blocker
FROM blocked
GROUP BY op
ORDER BY models DESC, op
LIMIT 25
