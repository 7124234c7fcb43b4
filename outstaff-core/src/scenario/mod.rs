//! Policy scenarios: one event, judged against a world that a file describes, with no office.

mod cast;
mod event;
mod expect;
mod implied;
mod keys;
mod world;

use cast::Cast;
use keys::File;

use crate::pipeline::{Pipeline, Trace};
use crate::yaml::{self, Problem};

/// What became of a scenario.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// How its event was judged.
    pub trace: Trace,
    /// Where the decisions depart from its `expect`, a line for each. Empty when they agree, or when it has none.
    pub differences: Vec<String>,
}

/// Judges the scenario in `source`, or lists all that is wrong with the file.
pub fn run(pipeline: &Pipeline, source: &str) -> Result<Outcome, Vec<Problem>> {
    let (read, problems) = yaml::read_and_check(source, |mut file: File, root| {
        let (world_at, event_at) = (root.key("world"), root.key("event"));
        let cast = Cast::new(pipeline, std::mem::take(&mut file.world.trusted), world_at.key("trusted"));
        let expected = file.expect.take().map(|entries| expect::read(&cast, entries, root.key("expect")));
        // Without its type nothing can be said of the event's other keys.
        if event_at.key("type").is_sound() {
            event::refuse_misfits(file.event.r#type, event_at);
            implied::fill_in(&mut file, root);
        }
        let stage = world::build(&cast, &file.world, world_at, event_at);
        let event = event::build(&cast, &stage, &file.event, event_at)?;
        let situation = stage.situation(&event, file.event.in_round);
        Some((event, situation, expected))
    });
    let (event, situation, expected) = read.flatten().ok_or(problems)?;
    let trace = pipeline.judge(event, situation);
    let differences = expected.map(|expected| expect::differences(&expected, &trace.decisions)).unwrap_or_default();
    Ok(Outcome { trace, differences })
}
