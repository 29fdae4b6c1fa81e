package dev.millrace.shape.internal.format;

import static dev.millrace.core.internal.Printable.quote;

import com.google.protobuf.AnyProto;
import com.google.protobuf.DescriptorProtos;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DurationProto;
import com.google.protobuf.EmptyProto;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.StructProto;
import com.google.protobuf.TimestampProto;
import com.google.protobuf.WrappersProto;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.Nearest;
import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.settings.Units;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The message types in a file that {@code protoc --descriptor_set_out} wrote. */
final class DescriptorSet {
    private static final long MAX_BYTES = 16 << 20;
    private static final String HOW = "; make it with protoc --include_imports --descriptor_set_out=FILE";

    private final Map<String, FileDescriptorProto> unbuilt = new LinkedHashMap<>();
    private final Map<String, FileDescriptor> built = new HashMap<>();
    private final Map<String, Descriptor> types = new TreeMap<>();

    /** Throws {@link InvalidInputException} unless the file is such a set, with all that it imports. */
    DescriptorSet(Path file) {
        Stream.of(
                        AnyProto.getDescriptor(),
                        DescriptorProtos.getDescriptor(),
                        DurationProto.getDescriptor(),
                        EmptyProto.getDescriptor(),
                        StructProto.getDescriptor(),
                        TimestampProto.getDescriptor(),
                        WrappersProto.getDescriptor())
                .forEach(known -> built.put(known.getName(), known));
        read(file).getFileList().forEach(proto -> unbuilt.put(proto.getName(), proto));
        for (String name : List.copyOf(unbuilt.keySet())) {
            build(name).getMessageTypes().forEach(this::index);
        }
        if (types.isEmpty()) {
            throw new InvalidInputException("names a file that describes no message" + HOW);
        }
    }

    private static FileDescriptorSet read(Path file) {
        try {
            if (!Files.isRegularFile(file) || Files.size(file) > MAX_BYTES) {
                throw new InvalidInputException("names " + quote(file.toString()) + ", which is not a file of at most "
                        + Units.showSize(MAX_BYTES));
            }
            return FileDescriptorSet.parseFrom(Files.readAllBytes(file));
        } catch (InvalidProtocolBufferException e) {
            throw new InvalidInputException("names a file that is not a descriptor set" + HOW, e);
        } catch (IOException e) {
            throw new InvalidInputException("names " + quote(file.toString()) + ", which cannot be read", e);
        }
    }

    private FileDescriptor build(String name) {
        FileDescriptor file = built.get(name);
        if (file != null) {
            return file;
        }
        FileDescriptorProto proto = unbuilt.remove(name);
        if (proto == null) {
            throw new InvalidInputException("names a descriptor set that lacks " + quote(name) + HOW);
        }
        try {
            file = FileDescriptor.buildFrom(
                    proto, proto.getDependencyList().stream().map(this::build).toArray(FileDescriptor[]::new));
        } catch (DescriptorValidationException e) {
            throw new InvalidInputException(
                    "names a descriptor set that is not valid: " + Printable.escape(e.getDescription()), e);
        }
        built.put(name, file);
        return file;
    }

    private void index(Descriptor type) {
        types.put(type.getFullName(), type);
        type.getNestedTypes().forEach(this::index);
    }

    /** By its full name, or by its own where no other has that. */
    Descriptor type(String name) {
        List<Descriptor> named = types.values().stream()
                .filter(type -> type.getName().equals(name))
                .toList();
        Descriptor type = types.getOrDefault(name, named.size() == 1 ? named.get(0) : null);
        if (type == null) {
            throw new InvalidInputException("names " + quote(name) + ", which is not in the descriptor set."
                    + Nearest.hint(name, types.keySet()));
        }
        return type;
    }
}
