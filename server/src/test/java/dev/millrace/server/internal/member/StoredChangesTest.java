package dev.millrace.server.internal.member;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.ConflictException;
import dev.millrace.server.internal.store.ControlStore;
import dev.millrace.server.internal.store.MemoryStores;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class StoredChangesTest {
    private static final byte[] OLD = {1};
    private static final byte[] NEW = {2};

    private final ControlStore store = MemoryStores.open();
    private final StoredChanges changes = new StoredChanges(store);

    @AfterEach
    void close() {
        store.close();
    }

    @Test
    void thePartsOfTwoLeadersNeverMakeOneChange() {
        changes.append(1, "old", 0, OLD, false);
        changes.append(1, "old", 1, OLD, false);
        changes.append(1, "new", 0, NEW, false);
        assertThatThrownBy(() -> changes.append(1, "old", 1, OLD, true)).isInstanceOf(ConflictException.class);
        assertThat(changes.part(1, 1)).isEmpty();

        changes.append(1, "new", 1, NEW, true);
        assertThatThrownBy(() -> changes.append(1, "old", 0, OLD, true)).isInstanceOf(ConflictException.class);
        assertThat(changes.part(1, 0)).contains(NEW);
    }

    @Test
    void onlyItsOwnLeaderWithdrawsAChangeAndOnlyWhileItIsOpen() {
        changes.append(1, "first", 0, OLD, true);
        changes.settle(1, "first", false);
        assertThat(changes.head()).isZero();

        changes.append(1, "second", 0, NEW, true);
        changes.settle(1, "first", false);
        assertThat(changes.settled()).isZero();
        changes.keepAll();
        changes.settle(1, "second", false);
        assertThat(changes.settled()).isEqualTo(1);
        assertThat(changes.part(1, 0)).contains(NEW);
    }

    @Test
    void theStoreGivesBackWhatALargeChangeTook() {
        byte[] part = new byte[1 << 20];
        for (int i = 0; i < 70; i++) {
            changes.append(1, "large", i, part, i == 69);
        }
        changes.append(2, "next", 0, NEW, true);

        changes.forgetUpTo(1);
        assertThat(store.size()).isLessThan(1 << 20);
        assertThat(changes.part(2, 0)).contains(NEW);
    }
}
