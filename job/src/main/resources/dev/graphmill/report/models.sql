-- One row for each graph, and for each model that has none. A run has only some of these tables.
WITH known AS (
  SELECT path, graph_index FROM graphs
  {{#has.models}}UNION SELECT path, 0 FROM models WHERE format != 'unread'{{/has.models}}
  {{#has.findings}}
  -- A file that could not be read has a finding, but is no model.
  UNION SELECT path, graph_index FROM findings WHERE rule != 'not-audited'
  {{/has.findings}}
  {{#has.layers}}UNION SELECT path, graph_index FROM layers{{/has.layers}}
  {{#has.tensors}}UNION SELECT path, graph_index FROM tensors{{/has.tensors}}
),
listed AS (
  SELECT path, graph_index, count(*) OVER (PARTITION BY path) AS graphs_in_file,
         g.tags, g.nodes + g.function_nodes AS nodes, g.functions, g.const_bytes,
         {{#has.models}}
         coalesce(g.format, m.format) AS format, m.keras_version, m.parameters, m.multiply_adds, m.serving_verdict,
         coalesce(g.tensorflow_version, m.tensorflow_version) AS tensorflow_version,
         {{/has.models}}
         {{^has.models}}
         g.format, g.tensorflow_version,
         {{/has.models}}
         coalesce({{#has.rewrites}}max(r.folder_bytes_before) OVER (PARTITION BY path),{{/has.rewrites}}
                  {{#has.models}}m.bytes,{{/has.models}} g.bytes, f.bytes) AS bytes,
         {{#has.rewrites}}
         r.status, r.nodes_after, r.protected_by, r.verified, r.verify_reason, r.verify_inputs,
         -- `export` writes a file whole, so one graph that could not be run holds back the others.
         bool_or(r.status = 'optimized' AND r.verified != 'equal' AND r.verify_reason IS NOT NULL AND r.verified != 'mended')
           OVER (PARTITION BY path) AS held_back,
         IF(r.max_error IS NULL, NULL, format_string('%.2g', r.max_error)) AS max_error,
         -- The whole model where its size is known, which is on a file's first graph.
         coalesce(r.folder_bytes_before, r.bytes_before) AS bytes_before,
         coalesce(r.folder_bytes_after, r.bytes_after) AS bytes_after,
         {{/has.rewrites}}
         {{#has.benefits}}start_gain, memory_gain, step_gain,{{/has.benefits}}
         {{#has.cluster_ops}}xla,{{/has.cluster_ops}}
         {{#has.findings}}coalesce(gravity, 3){{/has.findings}}{{^has.findings}}3{{/has.findings}} AS gravity
  FROM known
  LEFT JOIN graphs g USING (path, graph_index)
  LEFT JOIN (SELECT path, max(bytes) AS bytes FROM files GROUP BY path) f USING (path)
  {{#has.models}}LEFT JOIN models m USING (path){{/has.models}}
  {{#has.rewrites}}LEFT JOIN rewrites r USING (path, graph_index){{/has.rewrites}}
  {{#has.benefits}}
  -- JSON has no infinity, which a time too short to measure could give.
  LEFT JOIN (
    SELECT path, graph_index,
           exp(avg(IF(measure = 'start', ln(least(gain, 1e6d)), NULL))) AS start_gain,
           exp(avg(IF(measure = 'memory', ln(least(gain, 1e6d)), NULL))) AS memory_gain,
           exp(avg(IF(measure = 'step', ln(least(gain, 1e6d)), NULL))) AS step_gain
    FROM benefits
    GROUP BY path, graph_index
  ) USING (path, graph_index)
  {{/has.benefits}}
  {{#has.cluster_ops}}
  LEFT JOIN (
    SELECT path, graph_index, try_divide(sum(IF(`cluster` IS NULL, 0, nodes)), sum(nodes)) AS xla
    FROM cluster_ops
    GROUP BY path, graph_index
  ) USING (path, graph_index)
  {{/has.cluster_ops}}
  {{#has.findings}}
  LEFT JOIN (
    SELECT path, graph_index, min(array_position(array('error', 'warning', 'info'), severity)) AS gravity
    FROM findings
    GROUP BY path, graph_index
  ) USING (path, graph_index)
  {{/has.findings}}
)
SELECT *, (SELECT count(*) FROM known) AS total
FROM listed
ORDER BY gravity, bytes DESC, path, graph_index
LIMIT {{mostModels}}
