use std::sync::atomic::Ordering;

use outstaff_core::protocol::AgentMessage;
use outstaff_core::work::{UsageWindow, WorkKind};
use outstaff_ports::RuntimeEvent;

use crate::harness::{World, hear, offer};

fn reported(said: &[AgentMessage]) -> Vec<f64> {
    let usage = |said: &_| if let AgentMessage::Usage { windows } = said { Some(windows[0].utilization) } else { None };
    said.iter().filter_map(usage).collect()
}

#[tokio::test]
async fn a_report_that_is_held_back_goes_out_before_the_hand_back() {
    let (mut world, _agent, mut office) = World::started().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    for utilization in [0.1, 0.2, 0.9, 0.91, 0.92] {
        let window = UsageWindow { name: "five_hour".into(), utilization, resets_at: None };
        cue.host.report(RuntimeEvent::Windows(vec![window]));
    }
    cue.hand_back("blocked").await;
    hear!(office, AgentMessage::Handback(_) => ());
    assert_eq!(reported(&office.overheard), [0.1, 0.9, 0.92]);
    assert_eq!(world.probes.load(Ordering::Relaxed), 0);
}

#[tokio::test]
async fn an_idle_agent_asks_its_runtime_when_it_connects_and_every_ten_minutes() {
    let mut world = World::with(&[("runtime: puppet", "runtime: metered")]).await;
    let (_agent, mut office) = world.start().await;
    hear!(office, AgentMessage::Usage { .. } => ());
    // The second probe fails, and the third replaces it.
    world.clock.skipping(600, async { hear!(office, AgentMessage::Usage { .. } => ()) }).await;
    let probes = world.probes.load(Ordering::Relaxed);
    assert!(probes >= 3);

    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    let probes = world.probes.load(Ordering::Relaxed);
    world.clock.advance(1200);
    cue.hand_back("blocked").await;
    hear!(office, AgentMessage::Handback(_) => ());
    assert_eq!(world.probes.load(Ordering::Relaxed), probes);
}
