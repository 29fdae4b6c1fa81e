package dev.millrace.cluster.internal;

import dev.millrace.cluster.internal.ClusterStatus.MemberCondition;
import dev.millrace.cluster.internal.ClusterStatus.MemberStatus;
import dev.millrace.cluster.internal.MemberReport.RaftProgress;
import dev.millrace.cluster.internal.ReportExchange.Survey;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Makes a {@link ClusterStatus} of what the members have reported, this one among them. */
final class StatusView {
    private StatusView() {}

    static ClusterStatus of(Survey survey, MemberReport own, Admissions admissions) {
        Optional<MemberReport> leader = survey.leader();
        List<String> voters =
                Objects.requireNonNull(leader.orElse(own).progress()).voters();
        long furthest = survey.reports().values().stream()
                .map(MemberReport::progress)
                .filter(Objects::nonNull)
                .mapToLong(RaftProgress::logEnd)
                .max()
                .orElse(0);
        List<MemberStatus> members = new ArrayList<>();
        survey.silent()
                .forEach((address, why) ->
                        members.add(new MemberStatus(address, MemberCondition.UNREACHABLE, null, Map.of(), why)));
        for (MemberReport report : survey.reports().values()) {
            RaftProgress progress = report.progress();
            MemberCondition state = MemberCondition.JOINING;
            String problem = report.problem();
            if (progress != null && voters.contains(progress.id())) {
                state = leader.filter(report::equals).isPresent()
                        ? MemberCondition.LEADER
                        : progress.leader() == null || report.leads()
                                ? MemberCondition.CANDIDATE
                                : MemberCondition.FOLLOWER;
            } else if (progress != null && !admissions.hasVacancyFor(report.address(), voters)) {
                state = MemberCondition.WAITING;
                problem = "it has no vote until millrace cluster replace gives it one";
            }
            members.add(new MemberStatus(report.address(), state, lag(progress, furthest), report.facts(), problem));
        }
        members.sort(Comparator.comparing(MemberStatus::address));
        return new ClusterStatus(leader.map(MemberReport::address).orElse(null), members);
    }

    private static @Nullable Long lag(@Nullable RaftProgress progress, long furthest) {
        return progress == null ? null : Long.valueOf(furthest - progress.logEnd());
    }
}
