use std::time::Duration;

use outstaff_core::time::Timestamp;
use outstaff_host::SystemClock;
use outstaff_ports::Clock;

#[tokio::test]
async fn a_sleep_ends_once_its_moment_has_come() {
    SystemClock.sleep_until(Timestamp(i64::MIN)).await;
    let moment = SystemClock.now() + Duration::from_millis(5);
    tokio::select! {
        () = SystemClock.sleep_until(Timestamp(i64::MAX)) => panic!("the end of time has not come"),
        () = SystemClock.sleep_until(moment) => assert!(SystemClock.now() >= moment),
    }
}
