//! What every [`Tracker`] does. The cases of `tracker_extras_contract!` need milestones, fields and attachments.
#![expect(missing_docs, reason = "each case is named for what it shows")]

use outstaff_core::event::Happening;
use outstaff_core::ids::{PrId, TicketKey};
use outstaff_core::ticket::EditOutcome::{Made, Overtaken, Unneeded};
use outstaff_core::ticket::{Expect, LinkKind, NewTicket, Status, Ticket, TicketEdit, TicketFilter};

use super::workplace::{AWKWARD, Accounts, Follower, Seat, forbidden, not_found, once, refused};
use crate::Tracker;

/// Declares the tests of every tracker, given an expression for its [`Accounts`].
#[macro_export]
macro_rules! tracker_contract {
    ($(#[$attribute:meta])* with $harness:expr) => {
        $crate::contract_tests!(tracker, $harness;
            $(#[$attribute])* a_ticket_reads_back_as_it_was_filed,
            $(#[$attribute])* an_unknown_key_is_not_found,
            $(#[$attribute])* filing_twice_with_one_key_gives_one_ticket,
            $(#[$attribute])* lists_are_filtered_and_newest_first,
            $(#[$attribute])* an_edit_that_was_overtaken_is_skipped,
            $(#[$attribute])* a_repeated_edit_undoes_nothing_that_came_after_it,
            $(#[$attribute])* only_the_last_comments_are_given,
            $(#[$attribute])* the_feed_tells_who_did_what_in_order,
            $(#[$attribute])* sub_tickets_show_at_both_ends_and_form_no_circle,
            $(#[$attribute])* links_show_at_both_ends,
            $(#[$attribute])* a_stranger_cannot_be_assigned,
            $(#[$attribute])* the_office_only_reads_tickets,
        );
    };
    ($harness:expr) => {
        $crate::tracker_contract!(with $harness);
    };
}

/// Declares the tests of a tracker that has milestones, number fields, attachments and links to pull requests.
#[macro_export]
macro_rules! tracker_extras_contract {
    ($harness:expr) => {
        $crate::contract_tests!(tracker, $harness;
            a_milestone_counts_its_tickets_and_closes,
            fields_and_pull_requests_are_kept_once,
            an_attachment_reads_back_byte_for_byte,
        );
    };
}

async fn file(tracker: &dyn Tracker, title: &str) -> TicketKey {
    tracker.create(&NewTicket::titled(title), None).await.unwrap().key
}

async fn edit(tracker: &dyn Tracker, key: &TicketKey, edit: TicketEdit) -> Ticket {
    tracker.edit(key, &[edit], None).await.unwrap();
    tracker.ticket(key).await.unwrap()
}

fn move_to(to: Status) -> TicketEdit {
    TicketEdit::Move { to, expect: Expect::Anything }
}

pub async fn a_ticket_reads_back_as_it_was_filed(service: &impl Accounts<dyn Tracker>) {
    let (human, office) = (service.port(Seat::Human).await, service.port(Seat::Office).await);
    let new = NewTicket {
        body: format!("{AWKWARD}\n\nSecond paragraph."),
        status: Status::Backlog,
        assignee: Some(service.login(Seat::Developer)),
        labels: vec!["bug".into()],
        priority: Some(2),
        ..NewTicket::titled(AWKWARD)
    };
    let filed = human.create(&new, None).await.unwrap();
    let read = office.detail(&filed.key.as_str().to_lowercase().into(), 10).await.unwrap();
    assert_eq!((&read.ticket, &read.body), (&filed, &new.body));
    assert_eq!((filed.title, filed.status, filed.assignee), (new.title, new.status, new.assignee));
    assert_eq!((filed.labels, filed.priority), (new.labels, new.priority));
    assert_eq!(filed.author, Some(service.login(Seat::Human)));

    let edits = [
        TicketEdit::Retitle("Other".into()),
        TicketEdit::Describe("Text".into()),
        TicketEdit::AddLabel("ui".into()),
        TicketEdit::RemoveLabel("bug".into()),
        TicketEdit::SetPriority(None),
    ];
    assert_eq!(human.edit(&filed.key, &edits, None).await.unwrap(), [Made; 5]);
    let read = office.detail(&filed.key, 10).await.unwrap();
    assert_eq!((&*read.ticket.title, &*read.body, read.ticket.priority), ("Other", "Text", None));
    assert_eq!(read.ticket.labels, ["ui".into()]);
    assert!(read.ticket.updated_at >= filed.updated_at);
}

pub async fn an_unknown_key_is_not_found(service: &impl Accounts<dyn Tracker>) {
    let human = service.port(Seat::Human).await;
    let known = file(&*human, "Known").await;
    for key in [format!("{known}000"), format!("X{known}"), "no key".into()] {
        assert!(not_found(human.ticket(&key.as_str().into()).await).contains(&key));
        not_found(human.edit(&key.into(), &[move_to(Status::Done)], None).await);
    }
}

pub async fn filing_twice_with_one_key_gives_one_ticket(service: &impl Accounts<dyn Tracker>) {
    let (agent, new) = (service.port(Seat::Developer).await, NewTicket::titled("Once"));
    let first = agent.create(&new, once("a")).await.unwrap();
    assert_eq!(agent.create(&new, once("a")).await.unwrap().key, first.key);
    assert_ne!(agent.create(&new, once("b")).await.unwrap().key, first.key);
    assert_eq!(agent.list(&TicketFilter::default()).await.unwrap().len(), 2);
}

pub async fn lists_are_filtered_and_newest_first(service: &impl Accounts<dyn Tracker>) {
    let (human, developer) = (service.port(Seat::Human).await, service.login(Seat::Developer));
    let (first, second) = (file(&*human, "first").await, file(&*human, "second").await);
    file(&*human, "third").await;
    edit(&*human, &second, move_to(Status::Done)).await;
    edit(&*human, &first, TicketEdit::Assign { to: Some(developer.clone()), expect: Expect::Anything }).await;
    let titles =
        async |filter| human.list(&filter).await.unwrap().into_iter().map(|ticket| ticket.title).collect::<Vec<_>>();
    let all = TicketFilter::default;
    assert_eq!(titles(all()).await, ["third", "second", "first"]);
    assert_eq!(titles(TicketFilter { limit: Some(2), ..all() }).await, ["third", "second"]);
    assert_eq!(titles(TicketFilter { statuses: vec![Status::Ready], ..all() }).await, ["third", "first"]);
    let shouted = developer.as_str().to_uppercase().into();
    assert_eq!(titles(TicketFilter { assignee: Some(shouted), ..all() }).await, ["first"]);
}

pub async fn an_edit_that_was_overtaken_is_skipped(service: &impl Accounts<dyn Tracker>) {
    let (human, agent) = (service.port(Seat::Human).await, service.port(Seat::Developer).await);
    let key = file(&*human, "Contested").await;
    edit(&*human, &key, move_to(Status::Blocked)).await;
    let edits = [
        TicketEdit::Move { to: Status::Active, expect: Expect::Still(Status::Ready) },
        TicketEdit::Note("Started.".into()),
        TicketEdit::Assign { to: None, expect: Expect::Anything },
        TicketEdit::Comment("Said anyway.".into()),
    ];
    assert_eq!(agent.edit(&key, &edits, None).await.unwrap(), [Overtaken, Overtaken, Unneeded, Made]);
    let read = human.detail(&key, 10).await.unwrap();
    assert_eq!((read.ticket.status, read.comments.len()), (Status::Blocked, 1));
}

pub async fn a_repeated_edit_undoes_nothing_that_came_after_it(service: &impl Accounts<dyn Tracker>) {
    let (human, agent) = (service.port(Seat::Human).await, service.port(Seat::Developer).await);
    let key = file(&*human, "Repeated").await;
    let edits = [move_to(Status::Review), TicketEdit::Comment("Please look.".into())];
    agent.edit(&key, &edits, once("act")).await.unwrap();
    edit(&*human, &key, move_to(Status::Ready)).await;
    agent.edit(&key, &edits, once("act")).await.unwrap();
    let read = human.detail(&key, 10).await.unwrap();
    assert_eq!((read.ticket.status, read.comments.len()), (Status::Ready, 1));
}

pub async fn only_the_last_comments_are_given(service: &impl Accounts<dyn Tracker>) {
    let human = service.port(Seat::Human).await;
    let key = file(&*human, "Talkative").await;
    human.edit(&key, &["one", "two", AWKWARD].map(|text| TicketEdit::Comment(text.into())), None).await.unwrap();
    let read = human.detail(&key, 2).await.unwrap();
    assert_eq!(read.comments.iter().map(|comment| &comment.body).collect::<Vec<_>>(), ["two", AWKWARD]);
    assert_eq!((read.earlier_comments, &read.comments[0].author), (1, &service.login(Seat::Human)));
    assert_eq!(human.detail(&key, 0).await.unwrap().earlier_comments, 3);
    assert_eq!(human.detail(&key, usize::MAX).await.unwrap().comments.len(), 3);
}

pub async fn the_feed_tells_who_did_what_in_order(service: &impl Accounts<dyn Tracker>) {
    let (human, office) = (service.port(Seat::Human).await, service.port(Seat::Office).await);
    let mut feed = Follower::new(async |cursor| office.feed(cursor).await).await;
    let (ticket, to) = (file(&*human, "Followed").await, Some(service.login(Seat::Developer)));
    edit(&*human, &ticket, TicketEdit::Assign { to: to.clone(), expect: Expect::Still(None) }).await;
    let edits = [move_to(Status::Active), TicketEdit::Comment("On it.".into())];
    service.port(Seat::Developer).await.edit(&ticket, &edits, None).await.unwrap();
    let comment = human.detail(&ticket, 1).await.unwrap().comments.remove(0).id;

    let mut ids = std::collections::HashSet::new();
    for (seat, what) in [
        (Seat::Human, Happening::TicketCreated { ticket: ticket.clone() }),
        (Seat::Human, Happening::TicketAssigned { ticket: ticket.clone(), to }),
        (Seat::Developer, Happening::moved(ticket.clone(), Status::Ready, Status::Active)),
        (Seat::Developer, Happening::TicketCommented { ticket, comment, body: "On it.".into() }),
    ] {
        let entry = feed.next(&what).await;
        assert_eq!(entry.by.unwrap().login, service.login(seat));
        assert!(ids.insert(entry.id));
    }
}

pub async fn sub_tickets_show_at_both_ends_and_form_no_circle(service: &impl Accounts<dyn Tracker>) {
    let human = service.port(Seat::Human).await;
    let top = file(&*human, "Top").await;
    let under_top = NewTicket { parent: Some(top.clone()), ..NewTicket::titled("Middle") };
    let middle = human.create(&under_top, None).await.unwrap().key;
    let leaf = file(&*human, "Leaf").await;
    // A tracker may keep sub-tickets to one level, if it says so.
    let deeper = human.edit(&leaf, &[TicketEdit::SetParent(Some(middle.clone()))], None).await;
    assert_eq!(human.ticket(&leaf).await.unwrap().parent, deeper.is_ok().then(|| middle.clone()));
    if deeper.is_err() {
        refused(deeper);
    }
    for parent in [&leaf, &top] {
        refused(human.edit(&top, &[TicketEdit::SetParent(Some(parent.clone()))], None).await);
    }
    edit(&*human, &leaf, TicketEdit::SetParent(Some(top.clone()))).await;
    assert_eq!(human.ticket(&middle).await.unwrap().children, []);
    assert_eq!(human.ticket(&top).await.unwrap().children, [middle, leaf]);
}

pub async fn links_show_at_both_ends(service: &impl Accounts<dyn Tracker>) {
    let human = service.port(Seat::Human).await;
    let (waiting, blocker) = (file(&*human, "Waiting").await, file(&*human, "Blocker").await);
    let link = |kind| TicketEdit::Link { kind, other: blocker.clone() };
    let links = [link(LinkKind::BlockedBy), link(LinkKind::BlockedBy), link(LinkKind::Relates)];
    human.edit(&waiting, &links, None).await.unwrap();
    let (near, far) = (human.detail(&waiting, 0).await.unwrap(), human.detail(&blocker, 0).await.unwrap());
    assert_eq!([near.ticket.blocked_by, near.related], [[blocker.clone()], [blocker.clone()]]);
    assert_eq!([far.ticket.blocks, far.related], [[waiting.clone()], [waiting.clone()]]);
    let unlink = TicketEdit::Unlink { kind: LinkKind::Blocks, other: waiting.clone() };
    assert_eq!(edit(&*human, &blocker, unlink).await.blocks, []);
    assert_eq!(human.ticket(&waiting).await.unwrap().blocked_by, []);
}

pub async fn a_stranger_cannot_be_assigned(service: &impl Accounts<dyn Tracker>) {
    let (human, stranger) = (service.port(Seat::Human).await, Some("nobody-we-know".into()));
    refused(human.create(&NewTicket { assignee: stranger.clone(), ..NewTicket::titled("Lost") }, None).await);
    let key = file(&*human, "Kept").await;
    let why = refused(human.edit(&key, &[TicketEdit::Assign { to: stranger, expect: Expect::Anything }], None).await);
    assert!(why.contains("nobody-we-know"), "{why}");
}

pub async fn the_office_only_reads_tickets(service: &impl Accounts<dyn Tracker>) {
    let (key, office) = (file(&*service.port(Seat::Human).await, "Safe").await, service.port(Seat::Office).await);
    forbidden(office.create(&NewTicket::titled("No"), None).await);
    forbidden(office.edit(&key, &[move_to(Status::Done)], None).await);
}

pub async fn a_milestone_counts_its_tickets_and_closes(service: &impl Accounts<dyn Tracker>) {
    let human = service.port(Seat::Human).await;
    let milestone = human.create_milestone("Launch", "Ship it.").await.unwrap().milestone;
    assert_eq!(human.create_milestone("Launch", "").await.unwrap().milestone, milestone);
    let id = Some(milestone.id.clone());
    let planned =
        human.create(&NewTicket { milestone: id.clone(), ..NewTicket::titled("Planned") }, None).await.unwrap();
    assert_eq!(planned.milestone.as_ref(), Some(&milestone));
    let added = file(&*human, "Added").await;
    file(&*human, "Outside").await;
    human.edit(&added, &[TicketEdit::SetMilestone(id.clone()), move_to(Status::Done)], None).await.unwrap();
    assert_eq!(human.list(&TicketFilter { milestone: id, ..TicketFilter::default() }).await.unwrap().len(), 2);
    let shown = human.milestone(&milestone.id).await.unwrap();
    assert_eq!((&*shown.body, shown.closed, shown.open_tickets, shown.closed_tickets), ("Ship it.", false, 1, 1));

    forbidden(service.port(Seat::Office).await.close_milestone(&milestone.id).await);
    let closed = human.close_milestone(&milestone.id).await.unwrap();
    assert!(closed.closed);
    assert_eq!((human.milestones(false).await.unwrap(), human.milestones(true).await.unwrap()), (vec![], vec![closed]));
    not_found(human.milestone(&"999999".into()).await);
}

pub async fn fields_and_pull_requests_are_kept_once(service: &impl Accounts<dyn Tracker>) {
    let agent = service.port(Seat::Developer).await;
    let (key, pr) = (file(&*agent, "Measured").await, PrId { repo: "shop".into(), number: 4 });
    for value in [1.0, 2.5] {
        let edits =
            [TicketEdit::SetField { name: "Cost".into(), value }, TicketEdit::LinkPr { pr: pr.clone(), url: None }];
        agent.edit(&key, &edits, None).await.unwrap();
    }
    assert_eq!(agent.fields(&key).await.unwrap(), [("Cost".into(), 2.5)].into());
    assert_eq!(agent.detail(&key, 0).await.unwrap().prs, [pr]);
}

pub async fn an_attachment_reads_back_byte_for_byte(service: &impl Accounts<dyn Tracker>) {
    let (agent, content) = (service.port(Seat::Developer).await, Vec::from_iter(0..=255));
    let (key, other) = (file(&*agent, "With a file").await, file(&*agent, "Without").await);
    let attached = agent.attach(&key, "Ada's log.bin", content.clone(), once("a")).await.unwrap();
    assert_eq!(agent.attach(&key, "Ada's log.bin", content.clone(), once("a")).await.unwrap(), attached);
    assert_eq!((&*attached.name, attached.size), ("Ada's log.bin", 256));
    assert_eq!(agent.attachment(&key, &attached.id).await.unwrap(), content);
    not_found(agent.attachment(&other, &attached.id).await);
    assert_eq!(agent.attachments(&key).await.unwrap(), [attached]);
    forbidden(service.port(Seat::Office).await.attach(&key, "no.txt", content, None).await);
}
