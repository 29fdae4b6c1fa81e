package dev.millrace.cluster.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TermMarkTest {
    private final MemberIdentity identity = MemberIdentity.founding("one:1");
    private ClusterFiles files;
    private Path vote;

    @BeforeEach
    void create(@TempDir Path directory) {
        files = new ClusterFiles(directory);
        vote = files.vote(identity.clusterId());
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "term=12\n", "term=9\nvotedFor=other\n"})
    void aVoteThatMayHaveBeenLostCountsAsGiven(String left) throws IOException {
        TermMark mark = TermMark.restore(files, identity);
        mark.reach(12);
        mark.settle(9);
        Files.writeString(vote, left);
        assertThat(TermMark.isKnown(files, identity)).isTrue();

        TermMark.restore(files, identity);
        assertThat(vote).hasContent("term=12\nvotedFor=" + identity.id());
    }

    @ParameterizedTest
    @ValueSource(strings = {"term=12\nvotedFor=other\n", "term=13\nvotedFor=\n"})
    void aVoteThatIsWholeStays(String written) throws IOException {
        TermMark.restore(files, identity).reach(12);
        Files.writeString(vote, written);

        TermMark.restore(files, identity);
        assertThat(vote).hasContent(written);
    }

    @Test
    void anEmptyFileWithNoMarkTellsNothing() throws IOException {
        ClusterFiles.replace(vote, new byte[0]);
        assertThat(TermMark.isKnown(files, identity)).isFalse();
    }
}
