SELECT code, left(path, 400) AS path, left(message, 400) AS message
FROM errors
ORDER BY code, path
LIMIT 100
