-- JSON has no infinity, which a time too short to measure could give.
SELECT path, graph_index,
       struct(0 AS place, measure, `rows`, inputs, millis_before, millis_after, bytes_before, bytes_after, least(gain, 1e6d) AS gain,
              least(gain_low, 1e6d) AS gain_low, least(gain_high, 1e6d) AS gain_high) AS detail
FROM benefits
