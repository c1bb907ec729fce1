SELECT path, graph_index, struct(0 AS place, op, sum(before) AS before, sum(after) AS after) AS detail
FROM (SELECT path, graph_index, op, nodes + function_nodes AS before, 0 AS after FROM op_counts
      {{#has.op_counts_after}}
      UNION ALL
      SELECT path, graph_index, op, 0, nodes + function_nodes FROM op_counts_after
      {{/has.op_counts_after}})
GROUP BY path, graph_index, op
