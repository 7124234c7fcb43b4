//! `ost schedules`.

use serde_json::json;

use crate::site;

#[test]
fn the_next_firing_is_shown_with_or_without_an_office() {
    let site = site();
    let leap_day = json!({
        "id": "leap", "cron": "0 9 29 2 *", "timezone": "Asia/Tokyo", "role": "developer", "instruction": "Celebrate.",
    });
    site.team(json!({ "schedules": [leap_day] }), json!([]));
    let (planned, text) = (site.ost(&["schedules"]), site.run(&["schedules"]).succeeded());
    assert!(
        text.contains("-02-29 09:00 JST") && text.contains("role:developer") && text.contains("`ost up`"),
        "{text}"
    );

    let _up = site.up();
    assert_eq!(site.ost(&["schedules"]), planned);
    assert!(!site.run(&["schedules"]).succeeded().contains("`ost up`"));
}
