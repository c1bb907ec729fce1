-- A rule that fires very often must not crowd out the others, so its later findings come last.
SELECT path, graph_index,
       struct(array_position(array('error', 'warning', 'info'), severity) + IF(nth > 50, 3, 0) AS place,
              rule, severity, function, node, op, message, remedy) AS detail
FROM (SELECT *, row_number() OVER (PARTITION BY path, graph_index, rule, severity
                                   ORDER BY function, node, message) AS nth
      FROM findings)
