package dev.graphmill.job;

import dev.graphmill.storage.Lister;
import dev.graphmill.storage.Listing;
import dev.graphmill.storage.Locations;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Lists the inputs: on the driver while a level of the tree is narrow, and in tasks when wide. */
final class TreeWalk {
  /** Each remote call is a round trip, so sharing out pays early. */
  private static final int WIDE_REMOTE = 32;

  private static final int WIDE_LOCAL = 20_000;

  private TreeWalk() {}

  static Listing list(Cluster cluster, Lister lister, List<String> starts) throws IOException {
    Listing all = new Listing();
    for (List<String> level = starts; !level.isEmpty(); ) {
      boolean wide = level.size() > (Locations.isLocal(level.get(0)) ? WIDE_LOCAL : WIDE_REMOTE);
      if (wide) {
        cluster
            .spark()
            .parallelize(level, Math.min(level.size(), cluster.cores() * 4))
            .glom()
            .map(lister::visit)
            .collect()
            .forEach(all::addAll);
      } else {
        all.addAll(lister.visit(level));
      }
      level = new ArrayList<>(all.unvisited());
      all.unvisited().clear();
    }
    return all;
  }
}
