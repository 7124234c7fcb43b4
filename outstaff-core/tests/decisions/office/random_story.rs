//! Random stories: what people do and what goes wrong, in any order, at any moment.

use std::sync::{Arc, LazyLock};

use outstaff_core::event::Source;
use outstaff_core::ids::{Handle, TicketKey};
use outstaff_core::office::{Command, Read, ReadErrorKind};
use outstaff_core::protocol::{AgentMessage, Offer};
use outstaff_core::pull_request::{CheckState, Mergeability, PrState, ReviewState};
use outstaff_core::team::Team;
use outstaff_core::ticket::Status;
use outstaff_core::work::{HandBackStatus, ItemStatus, WorkKind};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::bed::{Bed, Flavour, MINUTE, SECOND, check, team};

const SETTINGS: &str = "
policies:
  merge: { on_approval: true }
  retry: { max_failures: 2 }
  run: { stale_after_minutes: 3 }
  agent_loop_guard: { max_runs_per_subject_per_hour: 2 }";

const ALL_MOVES: usize = 1000;

const AGENTS: &[&str] = &["sam", "sam", "kim", "kim", "pia", "rae"];

/// The two flavours, each with a team of developers and with one that also has a PM and a reviewer.
static TEAMS: LazyLock<Vec<(Flavour, Arc<Team>)>> = LazyLock::new(|| {
    let teams = |flavour| ["sam kim", "sam kim pia:pm rae:reviewer"].map(|it| (flavour, team(flavour, it, SETTINGS)));
    [Flavour::BuiltIn, Flavour::Outside].into_iter().flat_map(teams).collect()
});

const SLOW_READS: [fn(&Read) -> bool; 4] = [
    |read| matches!(read, Read::Ticket(_) | Read::OpenTickets),
    |read| matches!(read, Read::Detail(..) | Read::Threads(_)),
    |read| matches!(read, Read::Pr(_) | Read::OpenPrs(_) | Read::MergeChecks(..)),
    |read| matches!(read, Read::Feed(..)),
];

type Name = &'static str;

/// A number picks one of the tickets, open pull requests or running rounds that there are by then.
#[derive(Clone, Debug)]
pub(super) enum Deed {
    File(Name, Name, Status),
    FileSubTicket(Name, Name, usize),
    FileBlockedBy(Name, Name, usize),
    Assign(Name, Name, usize),
    Move(Name, Status, usize),
    Comment(Name, Name, usize),
    Delete(usize),
    Review(Name, ReviewState, usize),
    ChecksEnd(CheckState, usize),
    Conflict(usize),
    Merge(CheckState, usize),
    ClosePr(usize),
    /// A round does its job.
    Finish(usize),
    OpenPr(usize),
    Report(usize),
    HandBack(HandBackStatus, usize),
    Fail(usize),
    /// A round's agent is out of touch for long enough to go stale.
    FallSilent(usize),
    Wait(u32),
    Disconnect(Name),
    Connect(Name),
    RestartAgent(Name),
    StallActs(Name, bool),
    Crash,
    TakeDown(Source, ReadErrorKind),
    BringUp(Source),
    Pause(bool),
    Delay(usize),
    Release,
}

#[derive(Clone, Debug)]
pub(super) struct Story {
    team: usize,
    shuffle: [u8; 16],
    /// Each with how many moves are made before the next.
    deeds: Vec<(Deed, usize)>,
}

fn deed() -> impl Strategy<Value = Deed> {
    use HandBackStatus::{Blocked, Done, Interrupted, Silent};
    use Status::{Active, Backlog, Canceled, Ready};

    let anyone = || select(&["ada", "ada", "ada", "bob", "sam", "kim", "eve", "ci[bot]"][..]);
    let holder = || select(&["sam", "sam", "kim", "ada"][..]);
    let agent = || select(AGENTS);
    let pick = || 0..6usize;
    let checks = || select(&[CheckState::Passed, CheckState::Failed][..]);
    let source = || select(&[Source::Tracker, Source::Vcs][..]);
    let statuses = &[Ready, Active, Backlog, Status::Review, Status::Blocked, Status::Done, Canceled][..];
    let errors = &[ReadErrorKind::Outage(None), ReadErrorKind::Outage(Some(MINUTE)), ReadErrorKind::Broken][..];
    prop_oneof![
            8 => (anyone(), holder(), select(&[Ready, Ready, Backlog][..])).prop_map(|(a, b, c)| Deed::File(a, b, c)),
            1 => (anyone(), holder(), pick()).prop_map(|(a, b, c)| Deed::FileSubTicket(a, b, c)),
            1 => (anyone(), holder(), pick()).prop_map(|(a, b, c)| Deed::FileBlockedBy(a, b, c)),
            5 => (anyone(), holder(), pick()).prop_map(|(a, b, c)| Deed::Assign(a, b, c)),
            7 => (anyone(), select(statuses), pick()).prop_map(|(a, b, c)| Deed::Move(a, b, c)),
            5 => (anyone(), select(&["Hm.", "Hm.", "@sam?", "@kim?", "@ada?"][..]), pick())
                .prop_map(|(a, b, c)| Deed::Comment(a, b, c)),
            1 => pick().prop_map(Deed::Delete),
            6 => (anyone(), select(ReviewState::ALL), pick()).prop_map(|(a, b, c)| Deed::Review(a, b, c)),
            2 => (checks(), pick()).prop_map(|(a, b)| Deed::ChecksEnd(a, b)),
            1 => pick().prop_map(Deed::Conflict),
            3 => (checks(), pick()).prop_map(|(a, b)| Deed::Merge(a, b)),
            1 => pick().prop_map(Deed::ClosePr),
            8 => pick().prop_map(Deed::Finish),
            3 => pick().prop_map(Deed::OpenPr),
            1 => pick().prop_map(Deed::Report),
            6 => (select(&[Done, Blocked, Silent, Interrupted][..]), pick()).prop_map(|(a, b)| Deed::HandBack(a, b)),
            6 => pick().prop_map(Deed::Fail),
    2 => pick().prop_map(Deed::FallSilent),
            14 => select(&[6, 61, 61, 121, 200][..]).prop_map(Deed::Wait),
            2 => agent().prop_map(Deed::Disconnect),
            6 => agent().prop_map(Deed::Connect),
            2 => agent().prop_map(Deed::RestartAgent),
            2 => (agent(), any::<bool>()).prop_map(|(a, b)| Deed::StallActs(a, b)),
            4 => Just(Deed::Crash),
            1 => (source(), select(errors)).prop_map(|(a, b)| Deed::TakeDown(a, b)),
            3 => source().prop_map(Deed::BringUp),
            2 => (0..SLOW_READS.len()).prop_map(Deed::Delay),
            5 => Just(Deed::Release),
            1 => prop::bool::weighted(0.3).prop_map(Deed::Pause),
        ]
}

pub(super) fn stories() -> impl Strategy<Value = Story> {
    use Deed::{File, Finish, Wait};

    // Most start in the thick of it: with two rounds under way, or with two pull requests in review.
    let opening =
        [File("ada", "sam", Status::Ready), File("ada", "kim", Status::Ready), Wait(121), Finish(0), Finish(0)];
    let deeds = prop::collection::vec((deed(), prop_oneof![Just(ALL_MOVES), 0..40usize]), 1..50);
    (0..TEAMS.len(), any::<[u8; 16]>().no_shrink(), 0..=opening.len() + 1, deeds).prop_map(
        move |(team, shuffle, into, deeds)| {
            let deeds = opening.iter().take(into).map(|deed| (deed.clone(), ALL_MOVES)).chain(deeds).collect();
            Story { team, shuffle, deeds }
        },
    )
}

impl Story {
    /// Its bed, with the moves shuffled.
    pub(super) fn bed(&self) -> Bed {
        let (flavour, team) = TEAMS[self.team].clone();
        let mut bed = Bed::unstarted(flavour, team).started();
        (bed.dice, bed.frozen) = (Some(TestRng::from_seed(RngAlgorithm::XorShift, &self.shuffle)), true);
        bed
    }

    /// Plays it, and has a look after each move.
    pub(super) fn play(&self, bed: &mut Bed, mut look: impl FnMut(&mut Bed)) {
        for (deed, moves) in &self.deeds {
            deed.happen(bed);
            for _ in 0..*moves {
                if !bed.step() {
                    break;
                }
                look(bed);
            }
        }
    }

    /// Plays it with all at rest between one deed and the next.
    pub(super) fn play_calmly(&self, bed: &mut Bed) {
        (bed.dice, bed.frozen) = (None, false);
        for (deed, _) in &self.deeds {
            deed.happen(bed);
        }
    }
}

impl Deed {
    /// `None` if what it is about is not there.
    fn happen(&self, bed: &mut Bed) -> Option<()> {
        let (tickets, prs): (Vec<_>, _) = (bed.place.tickets.keys().cloned().collect(), open_prs(bed));
        let ticket = |pick: usize| tickets.get(pick % tickets.len().max(1));
        let pr = |pick: usize| prs.get(pick % prs.len().max(1)).copied();
        let on_the_team = |bed: &Bed, name: Name| bed.agents.contains_key(&name.into()).then_some(name);
        let busy: Vec<_> = bed.agents.iter_mut().filter_map(|(name, it)| it.round().map(|_| name.clone())).collect();
        let round = |pick: usize| busy.get(pick % busy.len().max(1)).map(Handle::as_str);
        match *self {
            Self::File(by, to, status) => {
                _ = bed.file_with(by, |it| (it.assignee, it.status) = (Some(to.into()), status))
            }
            Self::FileSubTicket(by, to, pick) => {
                let parent = ticket(pick)?.clone();
                bed.file_with(by, |it| (it.assignee, it.parent) = (Some(to.into()), Some(parent)));
            }
            Self::FileBlockedBy(by, to, pick) => {
                let blockers = vec![ticket(pick)?.clone()];
                bed.file_with(by, |it| {
                    (it.assignee, it.status, it.blocked_by) = (Some(to.into()), Status::Blocked, blockers)
                });
            }
            Self::Assign(by, to, pick) => bed.assign(by, ticket(pick)?.as_str(), to),
            Self::Move(by, to, pick) => bed.move_to(by, ticket(pick)?.as_str(), to),
            Self::Comment(by, body, pick) => bed.comment(by, ticket(pick)?.as_str(), body),
            Self::Delete(pick) => bed.delete("ada", ticket(pick)?.as_str()),
            Self::Review(by, ReviewState::Approved, pick) => bed.review(by, pr(pick)?, ReviewState::Approved, &[]),
            Self::Review(by, state, pick) => bed.review(by, pr(pick)?, state, &["Why?"]),
            Self::ChecksEnd(state, pick) => bed.checks_end(pr(pick)?, state),
            Self::Conflict(pick) => bed.change_pr(pr(pick)?, |pull| pull.pr.mergeability = Mergeability::Conflicted),
            Self::Merge(state, pick) => {
                bed.change_pr(pr(pick)?, |pull| pull.merge_checks = vec![check("deploy", state)]);
                bed.merge("ada", pr(pick)?);
            }
            Self::ClosePr(pick) => bed.close_pr("ada", pr(pick)?),
            Self::Finish(pick) => finish_round(bed, round(pick)?),
            Self::OpenPr(pick) => {
                let key = bed.offer(round(pick)?).ticket?;
                bed.open_pr(round(pick)?, key.as_str());
            }
            Self::Report(pick) => {
                let (agent, run) = (round(pick)?, bed.offer(round(pick)?).run);
                bed.say(agent, AgentMessage::Session { run, session_id: "s1".into(), model: None });
                bed.say(agent, AgentMessage::Progress { run, text: "Halfway.".into() });
                bed.say(agent, AgentMessage::Journal { item: run.item, text: "Saved.".into() });
            }
            Self::HandBack(status, pick) => bed.hand_back(round(pick)?, status),
            Self::Fail(pick) => bed.fail(round(pick)?),
            Self::FallSilent(pick) => {
                bed.disconnect(round(pick)?);
                bed.wait(3 * MINUTE);
            }
            Self::Wait(seconds) => bed.wait(SECOND * seconds),
            Self::Disconnect(agent) => bed.disconnect(on_the_team(bed, agent)?),
            Self::Connect(agent) => bed.connect(on_the_team(bed, agent)?),
            Self::RestartAgent(agent) => bed.restart_agent(on_the_team(bed, agent)?),
            Self::StallActs(agent, stalled) => {
                bed.with_agent(on_the_team(bed, agent)?, |it| it.habits.makes_no_acts = stalled)
            }
            Self::Delay(reads) => bed.delay(SLOW_READS[reads]),
            Self::Release => bed.release(),
            Self::Crash => bed.crash(),
            Self::TakeDown(source, error) => bed.take_down(source, error),
            Self::BringUp(source) => bed.bring_up(source),
            Self::Pause(true) => _ = bed.steer(Command::Pause { person: None }),
            Self::Pause(false) => _ = bed.steer(Command::Resume { person: None }),
        }
        Some(())
    }
}

pub(super) fn open_prs(bed: &Bed) -> Vec<u64> {
    bed.place.pulls.values().filter(|pull| pull.pr.state == PrState::Open).map(|pull| pull.pr.id.number).collect()
}

/// Has an agent do what its round asks, if it is in one.
fn finish_round(bed: &mut Bed, agent: &str) {
    if !bed.is_in_a_round(agent) {
        return;
    }
    let Offer { kind, subject, ticket, .. } = bed.offer(agent);
    let pr = subject.pr().map(|id| id.number).filter(|number| open_prs(bed).contains(number));
    bed.at_once(|bed| {
        match (kind, pr, ticket) {
            (WorkKind::Unblock, _, Some(key)) => bed.assign(agent, key.as_str(), "ada"),
            (WorkKind::Review, Some(pr), _) => bed.review(agent, pr, ReviewState::Approved, &[]),
            (WorkKind::Merge, Some(pr), _) => bed.merge(agent, pr),
            (_, Some(pr), _) => bed.push(pr),
            (_, None, Some(key)) if kind.takes_ticket() => {
                for piece in ready_sub_tickets(bed, &key, agent).iter().chain([&key]) {
                    bed.open_pr(agent, piece.as_str());
                }
            }
            _ => {}
        }
        bed.hand_back(agent, if kind.takes_ticket() { HandBackStatus::Done } else { HandBackStatus::Silent });
    });
}

fn ready_sub_tickets(bed: &Bed, parent: &TicketKey, agent: &str) -> Vec<TicketKey> {
    let all = bed.place.tickets.values().map(|detail| &detail.ticket);
    let own = all.filter(|it| it.parent.as_ref() == Some(parent) && it.assignee == Some(agent.into()));
    own.filter(|it| it.status == Status::Ready).map(|it| it.key.clone()).collect()
}

/// Ends every fault, and has the agents do their rounds until there is none left.
pub(super) fn recover(bed: &mut Bed) {
    let agents: Vec<_> = bed.agents.keys().cloned().collect();
    [Source::Tracker, Source::Vcs].into_iter().for_each(|source| bed.bring_up(source));
    bed.release();
    for agent in &agents {
        bed.with_agent(agent.as_str(), |it| it.habits = Default::default());
        if bed.agents[agent].connection.is_none() {
            bed.connect(agent.as_str());
        }
    }
    bed.place.tip_checks = vec![check("deploy", CheckState::Passed)];
    for number in 1..=bed.place.pulls.len() {
        bed.change_pr(number as u64, |_| ());
    }
    bed.steer(Command::Resume { person: None }).unwrap();
    bed.steer(Command::Retry { event: None }).unwrap();

    let mut quiet = 0;
    for _ in 0..200 {
        bed.wait(2 * MINUTE);
        let open = bed.office.items(None, bed.place.now);
        let health = bed.office.health();
        let is_busy = open.iter().any(|item| item.status != ItemStatus::Blocked) || health.pending_events > 0;
        quiet = if is_busy || !health.ok { 0 } else { quiet + 1 };
        if quiet == 4 {
            return;
        }
        agents.iter().for_each(|agent| finish_round(bed, agent.as_str()));
    }
    panic!("it does not settle: {:?}\n{}", bed.work(), bed.story());
}
