package dev.millrace.connectors.parquet.internal;

import dev.millrace.connectors.contract.internal.DestinationContract;
import dev.millrace.connectors.contract.internal.Receiver;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.testkit.Scratch;
import dev.millrace.testkit.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

class DirectoryDestinationTest extends DestinationContract {
    @Override
    protected boolean resendsChangeNothing() {
        return true;
    }

    @Override
    protected Receiver newReceiver() {
        return new Directory(Scratch.create("archive"));
    }

    private record Directory(Scratch scratch) implements Receiver {
        private Path root() {
            return scratch.path().resolve("archive");
        }

        @Override
        public String uri() {
            return "parquet:///" + root();
        }

        @Override
        public Map<String, String> settings() {
            return Map.of("table", "numbers");
        }

        @Override
        public List<Integer> landed() {
            return ParquetReader.numbers(root().resolve("numbers"));
        }

        @Override
        public Entry bad(int number) {
            return Receiver.message(number, TOPIC, ParquetReader.TOO_DEEP);
        }

        @Override
        public void breakDown() {
            Unchecked.run(() -> {
                Files.move(root(), scratch.path().resolve("away"));
                Files.createFile(root());
            });
        }

        @Override
        public void recover() {
            Unchecked.run(() -> {
                Files.delete(root());
                Files.move(scratch.path().resolve("away"), root());
            });
        }

        @Override
        public void close() {
            scratch.close();
        }
    }
}
