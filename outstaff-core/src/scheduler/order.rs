//! Places in a person's queue.

use serde::{Deserialize, Serialize};

use super::{Item, Place, Scheduler};
use crate::failure::Failure;
use crate::ids::ItemId;
use crate::work::ItemStatus;

/// Where to move a queued item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Placement {
    /// Before all the others.
    Next,
    /// After all the others.
    Last,
    /// Just before this one.
    Before(ItemId),
    /// Just after this one.
    After(ItemId),
}

impl Placement {
    /// That an item is now there, as a sentence.
    pub(crate) fn told_of(self, item: ItemId) -> String {
        match self {
            Self::Next => format!("{item} runs next."),
            Self::Last => format!("{item} runs last."),
            Self::Before(other) => format!("{item} runs before {other}."),
            Self::After(other) => format!("{item} runs after {other}."),
        }
    }
}

impl Scheduler {
    fn queue_of<'a>(&'a self, item: &'a Item) -> impl DoubleEndedIterator<Item = &'a (Place, ItemId)> {
        let lane = self.desks.get(&item.person).map(|desk| desk.lane(item.kind));
        lane.into_iter().flat_map(|lane| &lane.queue).filter(|(_, id)| *id != item.id)
    }

    /// The place after the other queued items of its class.
    pub(crate) fn last_place(&self, item: &Item) -> Place {
        let class = item.place.class;
        let end = (Place { class, position: i64::MAX }, ItemId(u64::MAX));
        let lane = self.desks.get(&item.person).map(|desk| desk.lane(item.kind));
        let last = lane.and_then(|lane| lane.queue.range(..end).next_back()).filter(|(place, _)| place.class == class);
        Place { class, position: last.map_or(0, |(place, _)| place.position + 1) }
    }

    /// The place before all of its person's other queued items.
    pub(crate) fn first_place(&self, item: &Item) -> Place {
        match self.queue_of(item).next() {
            Some((first, _)) if first.class <= item.place.class => Place { position: first.position - 1, ..*first },
            _ => item.place,
        }
    }

    /// The places that change when an item is moved. It takes the nearest class that keeps the order valid.
    pub(crate) fn reorder(&self, id: ItemId, to: Placement) -> Result<Vec<(ItemId, Place)>, Failure> {
        let item = self.movable(id)?;
        let mut queue: Vec<_> = self.queue_of(item).copied().collect();
        let at = match to {
            Placement::Next => 0,
            Placement::Last => queue.len(),
            Placement::Before(other) | Placement::After(other) => {
                let target = self.movable(other)?;
                let at = queue.iter().position(|&(_, queued)| queued == other).ok_or_else(|| {
                    let problem = match target {
                        _ if other == id => "An item cannot be placed beside itself".to_owned(),
                        _ if target.person != item.person => {
                            format!("{id} is {}'s and {other} is {}'s", item.person, target.person)
                        }
                        _ => "Chat sessions run beside other work, in a queue of their own".to_owned(),
                    };
                    Failure::new("work.other_queue", format!("{problem}. Name another item of the same queue."))
                })?;
                at + usize::from(matches!(to, Placement::After(_)))
            }
        };
        let lowest = at.checked_sub(1).map_or(u8::MIN, |before| queue[before].0.class);
        let highest = queue.get(at).map_or(u8::MAX, |(place, _)| place.class);
        queue.insert(at, (Place { class: item.place.class.clamp(lowest, highest), ..item.place }, id));
        let places = queue.into_iter().zip(0..).map(|((place, id), position)| (id, Place { position, ..place }));
        Ok(places.filter(|(id, place)| self.items[id].place != *place).collect())
    }

    fn movable(&self, id: ItemId) -> Result<&Item, Failure> {
        match self.item(id) {
            Some(item) if item.status == ItemStatus::Queued && !item.holds_lane() => Ok(item),
            Some(item) if !item.status.is_closed() => {
                let state = if item.holds_lane() { "already running" } else { item.status.as_str() };
                Err(Failure::new("work.not_queued", format!("{id} is {state}, and only queued items can be moved.")))
            }
            _ => Err(Failure::new("work.not_found", format!("There is no open item {id}. `ost work` lists them."))),
        }
    }
}
