package dev.millrace.server.internal.mosquitto;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.Printable;
import dev.millrace.server.internal.Failures;
import dev.millrace.server.internal.command.NodeOptions;
import dev.millrace.server.internal.logins.LoginCommand;
import dev.millrace.server.internal.logins.MosquittoImport;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.dataformat.yaml.YAMLMapper;
import tools.jackson.dataformat.yaml.YAMLWriteFeature;

@Command(name = "import-mosquitto", description = "Make settings, logins and integrations from mosquitto.conf.")
public final class ImportMosquittoCommand implements Runnable {
    @Spec
    private CommandSpec spec = CommandSpec.create();

    @Parameters(paramLabel = "FILE", description = "Mosquitto's main configuration file.")
    private Path file = Path.of("");

    @Option(names = "--output", paramLabel = "FILE", description = "A new file for the settings. Default: print them.")
    private @Nullable Path output;

    @Mixin
    private NodeOptions node = new NodeOptions();

    @Override
    public void run() {
        SiteImport site = new SiteImport(file, node.dataDirectory().path());
        MosquittoImport.Result logins = output == null ? print(site) : write(site, output);
        site.notes().forEach(this::say);
        logins.notes().forEach(this::say);
        say("Imported " + logins.imported() + (logins.imported() == 1 ? " login." : " logins.")
                + (output == null ? "" : " The settings are in " + output + "."));
    }

    private MosquittoImport.Result print(SiteImport site) {
        MosquittoImport.Result logins = importLogins(site);
        spec.commandLine().getOut().print(yaml(site, logins));
        return logins;
    }

    /** The file is made first, so that no login is added if it cannot be. It holds the passwords of bridges. */
    private MosquittoImport.Result write(SiteImport site, Path target) {
        try {
            Files.createFile(
                    target, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            try {
                MosquittoImport.Result logins = importLogins(site);
                Files.writeString(target, yaml(site, logins));
                return logins;
            } catch (IOException | RuntimeException e) {
                Files.delete(target);
                throw e;
            }
        } catch (FileAlreadyExistsException e) {
            throw new InvalidInputException(target + " exists already. Nothing was imported.", e);
        } catch (IOException e) {
            throw new MillraceException("Cannot write " + target + ": " + Failures.reason(e) + ".", e);
        }
    }

    private MosquittoImport.Result importLogins(SiteImport site) {
        MosquittoImport files = site.logins();
        return files == null ? new MosquittoImport.Result(0, null, List.of()) : LoginCommand.importInto(node, files);
    }

    private static String yaml(SiteImport site, MosquittoImport.Result logins) {
        return YAMLMapper.builder()
                .disable(YAMLWriteFeature.WRITE_DOC_START_MARKER, YAMLWriteFeature.SPLIT_LINES)
                .build()
                .writeValueAsString(site.settings(logins.anonymousLogin()));
    }

    private void say(String line) {
        spec.commandLine().getErr().println(Printable.escape(line));
    }
}
