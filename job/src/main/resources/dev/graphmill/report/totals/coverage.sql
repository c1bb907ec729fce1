-- Graphs by the tenth of their nodes that XLA would compile.
SELECT least(9, floor(10 * share)) AS tenth, count(*) AS graphs
FROM (SELECT try_divide(sum(IF(`cluster` IS NULL, 0, nodes)), sum(nodes)) AS share
      FROM cluster_ops
      GROUP BY path, graph_index)
WHERE share IS NOT NULL
GROUP BY 1
