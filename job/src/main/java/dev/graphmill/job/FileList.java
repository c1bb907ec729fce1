package dev.graphmill.job;

import dev.graphmill.storage.Entry;
import dev.graphmill.storage.ListedFile;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/**
 * The files of one task. They travel field by field, because Java's serialization of as many
 * records takes a noticeable part of a scan.
 */
final class FileList implements Serializable {
  private static final long serialVersionUID = 1L;

  private transient List<ListedFile> files;

  FileList(List<ListedFile> files) {
    this.files = files;
  }

  List<ListedFile> files() {
    return files;
  }

  private void writeObject(ObjectOutputStream out) throws IOException {
    out.defaultWriteObject();
    out.writeInt(files.size());
    for (ListedFile file : files) {
      Entry entry = file.entry();
      boolean plain =
          entry.kind() == Entry.Kind.FILE
              && file.folderState() == null
              && file.fault() == null
              && file.slice() == null;
      out.writeBoolean(plain);
      if (plain) {
        out.writeUTF(entry.location());
        out.writeLong(entry.size());
        out.writeLong(entry.modifiedMillis());
        out.writeUTF(entry.etag());
      } else {
        out.writeObject(file);
      }
    }
  }

  private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
    in.defaultReadObject();
    files = new ArrayList<>();
    for (int left = in.readInt(); left > 0; left--) {
      if (in.readBoolean()) {
        Entry entry =
            new Entry(in.readUTF(), Entry.Kind.FILE, in.readLong(), in.readLong(), in.readUTF());
        files.add(new ListedFile(entry, null, null));
      } else {
        files.add((ListedFile) in.readObject());
      }
    }
  }
}
