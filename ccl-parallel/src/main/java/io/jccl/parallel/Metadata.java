package io.jccl.parallel;

import static io.jccl.parallel.Libhdf5.DEFAULT;
import static io.jccl.spi.CollectiveCheck.require;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.jccl.DataType;
import io.jccl.JcclException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.BiFunction;

/**
 * The structure of an HDF5 file, which only rank 0 deals with. The file is closed after each
 * change, so that the library holds nothing back while ranks write their elements.
 *
 * @param shown the path that the user knows
 */
@SuppressWarnings("restricted")
record Metadata(Path path, Path shown) {
  /** A disk with less room than this may fill while the library writes. */
  private static final long HEADROOM = 256 * 1024;

  // The library's constants.
  private static final int READ_ONLY = 0;
  private static final int READ_WRITE = 1;
  private static final int TRUNCATE = 2;
  private static final int SCALAR = 0;
  private static final int CONTIGUOUS = 1;
  private static final int VIRTUAL = 3;
  private static final int UNSIGNED = 0;
  private static final int ALLOCATE_EARLY = 1;
  private static final int NEVER_FILL = 1;
  private static final int INTEGER = 0;
  private static final int FLOAT = 1;
  private static final int STRING = 3;
  private static final int UTF_8 = 1;

  String create() throws IOException {
    requireRoom(0);
    return Libhdf5.use(
        shown + " cannot be created",
        h5 -> {
          h5.open('F', "H5Fcreate", path.toString(), TRUNCATE, DEFAULT, DEFAULT);
          return "";
        });
  }

  String check() {
    return read("the file", (_, _) -> "");
  }

  String createGroup(String name) throws IOException {
    return change(
        name,
        0,
        (h5, file) -> {
          h5.open(
              'G', "H5Gcreate2", file, requireNew(h5, file, name), parents(h5), DEFAULT, DEFAULT);
          return "";
        });
  }

  String createDataset(String name, DataType type, long[] shape) throws IOException {
    return change(
        name,
        Region.of(shape).count() * type.byteSize(),
        (h5, file) -> {
          long properties = h5.open('P', "H5Pcreate", h5.constant("H5P_CLS_DATASET_CREATE_ID"));
          h5.call("H5Pset_layout", properties, CONTIGUOUS);
          h5.call("H5Pset_alloc_time", properties, ALLOCATE_EARLY);
          h5.call("H5Pset_fill_time", properties, NEVER_FILL);
          MemorySegment extents = h5.arena().allocateFrom(JAVA_LONG, shape);
          long space = h5.open('S', "H5Screate_simple", shape.length, extents, NULL);
          long stored = h5.constant(Placement.nameOf(type, false));
          String path = requireNew(h5, file, name);
          long dataset =
              h5.open(
                  'D', "H5Dcreate2", file, path, stored, space, parents(h5), properties, DEFAULT);
          return new Placement(type, false, h5.size("H5Dget_offset", dataset), shape).encode();
        });
  }

  String findDataset(String name) {
    return read(
        name,
        (h5, file) -> {
          long dataset = h5.open('D', "H5Dopen2", file, requireThere(h5, file, name), DEFAULT);
          requireInFile(h5, file, dataset, name);
          long space = h5.open('S', "H5Dget_space", dataset);
          MemorySegment extents = h5.arena().allocate(JAVA_LONG, 32);
          int axes = h5.call("H5Sget_simple_extent_dims", space, extents, NULL);
          long[] shape = extents.asSlice(0, (long) axes * Long.BYTES).toArray(JAVA_LONG);
          long offset = h5.size("H5Dget_offset", dataset);
          long properties = h5.open('P', "H5Dget_create_plist", dataset);
          int layout = h5.call("H5Pget_layout", properties);
          if (layout == VIRTUAL || h5.test("H5Pget_external_count", properties)) {
            throw unusable(name, "is virtual, or has its elements in another file");
          }
          if (layout != CONTIGUOUS) {
            throw unusable(
                name, "is chunked, compressed or compact. `h5repack -l CONTI -f NONE` mends that");
          }
          if (offset < 0 && Region.of(shape).count() > 0) {
            throw unusable(name, "has never been written");
          }
          return placementOf(h5, name, h5.open('T', "H5Dget_type", dataset), offset, shape)
              .encode();
        });
  }

  /** Takes a Long, a Double or a String. */
  String setAttribute(String object, String name, Object value) throws IOException {
    return change(
        object,
        0,
        (h5, file) -> {
          long owner = h5.open('O', "H5Oopen", file, requireThere(h5, file, object), DEFAULT);
          if (h5.test("H5Aexists", owner, name)) {
            h5.call("H5Adelete", owner, name);
          }
          MemorySegment bytes =
              switch (value) {
                case Long number -> h5.arena().allocateFrom(JAVA_LONG, number);
                case Double number -> h5.arena().allocateFrom(JAVA_DOUBLE, number);
                default ->
                    h5.arena().allocateFrom(ADDRESS, h5.arena().allocateFrom(value.toString()));
              };
          long type =
              value instanceof String
                  ? textType(h5)
                  : h5.constant(value instanceof Long ? "H5T_NATIVE_INT64" : "H5T_NATIVE_DOUBLE");
          long space = h5.open('S', "H5Screate", SCALAR);
          h5.call(
              "H5Awrite",
              h5.open('A', "H5Acreate2", owner, name, type, space, DEFAULT, DEFAULT),
              type,
              bytes);
          return "";
        });
  }

  /** Returns a single value as text, after L for an integer, D for a float or S for a string. */
  String findAttribute(String object, String name) {
    return read(
        object,
        (h5, file) -> {
          long owner = h5.open('O', "H5Oopen", file, requireThere(h5, file, object), DEFAULT);
          require(h5.test("H5Aexists", owner, name), "%s has no attribute %s.", object, name);
          long attribute = h5.open('A', "H5Aopen", owner, name, DEFAULT);
          if (h5.size("H5Sget_simple_extent_npoints", h5.open('S', "H5Aget_space", attribute))
              != 1) {
            throw unusable(name, "is not a single value");
          }
          return valueOf(h5, name, attribute);
        });
  }

  private String valueOf(Libhdf5 h5, String name, long attribute) {
    long type = h5.open('T', "H5Aget_type", attribute);
    int kind = h5.call("H5Tget_class", type);
    MemorySegment value = h5.arena().allocate(Math.max(h5.size("H5Tget_size", type) + 1, 8), 8);
    if (kind == INTEGER) {
      return "L" + integerOf(h5, name, attribute, type, value);
    }
    if (kind == FLOAT) {
      h5.call("H5Aread", attribute, h5.constant("H5T_NATIVE_DOUBLE"), value);
      return "D" + value.get(JAVA_DOUBLE, 0);
    }
    if (kind != STRING) {
      throw unusable(name, "is neither a number nor a string");
    }
    h5.call("H5Aread", attribute, type, value);
    if (!h5.test("H5Tis_variable_str", type)) {
      return "S" + value.getString(0);
    }
    MemorySegment text = value.get(ADDRESS, 0);
    String copy = text.equals(NULL) ? "" : text.reinterpret(Integer.MAX_VALUE).getString(0);
    h5.call("H5free_memory", text);
    return "S" + copy;
  }

  /** The library clamps what does not fit the type that it is asked for. */
  private String integerOf(
      Libhdf5 h5, String name, long attribute, long type, MemorySegment value) {
    if (h5.size("H5Tget_precision", type) > Long.SIZE) {
      throw unusable(name, "is an integer of over 64 bits");
    }
    boolean unsigned = h5.call("H5Tget_sign", type) == UNSIGNED;
    long wanted = h5.constant(unsigned ? "H5T_NATIVE_UINT64" : "H5T_NATIVE_INT64");
    h5.call("H5Aread", attribute, wanted, value);
    long bits = value.get(JAVA_LONG, 0);
    return unsigned ? Long.toUnsignedString(bits) : Long.toString(bits);
  }

  /** The library follows external links, and then gives offsets in the other file. */
  private void requireInFile(Libhdf5 h5, long file, long dataset, String name) {
    String home = fileNameOf(h5, dataset);
    if (!home.equals(fileNameOf(h5, file))) {
      throw unusable(name, "is behind an external link. Open %s instead".formatted(home));
    }
  }

  private static String fileNameOf(Libhdf5 h5, long object) {
    MemorySegment name = h5.arena().allocate(h5.size("H5Fget_name", object, NULL, 0L) + 1);
    var _ = h5.size("H5Fget_name", object, name, name.byteSize());
    return name.getString(0);
  }

  private Placement placementOf(Libhdf5 h5, String name, long stored, long offset, long[] shape) {
    for (DataType type : Placement.TYPES) {
      for (boolean bigEndian : new boolean[] {false, true}) {
        if (h5.test("H5Tequal", stored, h5.constant(Placement.nameOf(type, bigEndian)))) {
          return new Placement(type, bigEndian, offset, shape);
        }
      }
    }
    throw unusable(name, "has none of the types " + Placement.TYPES);
  }

  private String read(String subject, BiFunction<Libhdf5, Long, String> work) {
    return Libhdf5.use(
        "%s cannot be read from %s, which may be damaged or no HDF5".formatted(subject, shown),
        h5 -> work.apply(h5, h5.open('F', "H5Fopen", path.toString(), READ_ONLY, DEFAULT)));
  }

  private String change(String subject, long bytes, BiFunction<Libhdf5, Long, String> work)
      throws IOException {
    requireRoom(bytes);
    return Libhdf5.use(
        "%s cannot be written to %s".formatted(subject, shown),
        h5 -> work.apply(h5, h5.open('F', "H5Fopen", path.toString(), READ_WRITE, DEFAULT)));
  }

  private void requireRoom(long bytes) throws IOException {
    long free = Files.getFileStore(path).getUsableSpace();
    if (free < bytes + HEADROOM) {
      throw new JcclException(
          "the disk is full: %s needs %s more bytes, and %s are free."
              .formatted(shown, bytes + HEADROOM, free));
    }
  }

  private String requireNew(Libhdf5 h5, long file, String name) {
    require(!h5.test("H5Lexists", file, name, DEFAULT), "%s already has %s.", shown, name);
    return name;
  }

  private String requireThere(Libhdf5 h5, long file, String name) {
    require(h5.test("H5Lexists", file, name, DEFAULT), "%s has no %s.", shown, name);
    return name;
  }

  private JcclException unusable(String name, String reason) {
    return new JcclException("%s in %s %s.".formatted(name, shown, reason));
  }

  /** Returns the properties of a link whose missing parents are made on the way. */
  private static long parents(Libhdf5 h5) {
    long properties = h5.open('P', "H5Pcreate", h5.constant("H5P_CLS_LINK_CREATE_ID"));
    h5.call("H5Pset_create_intermediate_group", properties, 1);
    return properties;
  }

  private static long textType(Libhdf5 h5) {
    long type = h5.open('T', "H5Tcopy", h5.constant("H5T_C_S1"));
    h5.call("H5Tset_size", type, -1L);
    h5.call("H5Tset_cset", type, UTF_8);
    return type;
  }
}
