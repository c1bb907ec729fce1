-- The ops whose count moved most.
SELECT left(op, 1000) AS name, sum(before) AS before, sum(after) AS after
FROM (SELECT op, nodes + function_nodes AS before, 0 AS after FROM op_counts
      UNION ALL
      SELECT op, 0, nodes + function_nodes FROM op_counts_after)
GROUP BY op
HAVING sum(before) != sum(after)
ORDER BY abs(before - after) DESC, name
LIMIT 10
