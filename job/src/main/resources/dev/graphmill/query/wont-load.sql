-- Which models will TensorFlow refuse to load, and why?
SELECT rule, count(*) AS findings, path, min(message) AS example
FROM findings
WHERE severity = 'error'
GROUP BY path, rule
ORDER BY path, rule
