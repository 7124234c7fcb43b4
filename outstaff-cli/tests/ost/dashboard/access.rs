use hmac::{Hmac, KeyInit, Mac};
use outstaff_adapters::dashboard::{DashboardKey, Invitation};
use outstaff_core::time::Timestamp;
use outstaff_fixtures::site::Site;
use reqwest::{Method, RequestBuilder};
use serde_json::json;

use super::Reader;
use crate::site;

/// What a browser keeps after it has followed a link.
struct Session {
    base: String,
    cookie: String,
}

impl Session {
    #[track_caller]
    fn begin(reader: &Reader, link: &str) -> Self {
        let reply = reader.send(reader.request(Method::GET, link));
        assert_eq!(reply.status, 303, "{}", reply.text);
        let (cookie, base) = (reply.header("set-cookie"), reply.header("location"));
        assert!(
            base.len() > 16 && cookie.contains(&format!("Path={base};")) && cookie.contains("HttpOnly"),
            "{cookie}"
        );
        Self { base: base.to_owned(), cookie: cookie.split(';').next().unwrap().to_owned() }
    }

    fn request(&self, reader: &Reader, method: Method, page: &str) -> RequestBuilder {
        reader.request(method, &format!("{}{page}", self.base)).header("cookie", &self.cookie)
    }

    fn filing(&self, reader: &Reader) -> RequestBuilder {
        self.request(reader, Method::POST, "verbs/ticket_create").json(&json!({ "title": "From a page" }))
    }
}

fn team_of(site: &Site, humans: &[&str]) {
    let human =
        |login: &&str| json!({ "name": login, "identities": { "vcs": login, "tracker": login, "chat": login } });
    site.team(json!({ "humans": Vec::from_iter(humans.iter().map(human)) }), json!([]));
}

fn link(site: &Site, args: &[&str]) -> String {
    site.ost(&[&["open"], args].concat())["url"].as_str().unwrap().to_owned()
}

#[test]
fn nothing_answers_without_a_token_or_a_cookie() {
    let site = site();
    team_of(&site, &["ada"]);
    let up = site.up();
    let (reader, printed) = (Reader::of(&up), site.happenings()[0]["dashboard"].as_str().unwrap().to_owned());
    let session = Session::begin(&reader, &printed);
    let forged = format!("{}0", session.cookie);
    for page in ["", "board", "live", "assets/main.js", "health/ledger", "no/such/page", "verbs/me", "steer"] {
        for (base, method) in [("/", Method::GET), (&session.base, Method::GET), (&session.base, Method::POST)] {
            let request = reader.request(method, &format!("{base}{page}")).bearer_auth("wrong");
            let reply = reader.send(request.header("cookie", &forged).header("outstaff-action", "1"));
            assert_eq!((reply.status, reply.text.contains("acme")), (401, false), "{base}{page}");
        }
    }
    let reply = reader.send(session.request(&reader, Method::GET, ""));
    assert!(reply.status == 200 && reply.text.contains("Nothing waits for you"), "{}", reply.text);
    let policy = reply.header("content-security-policy");
    assert!(policy.starts_with("default-src 'none'; script-src 'self';") && !policy.contains("unsafe"), "{policy}");
    assert_eq!(reader.get("/no/such/page").status, 404);
}

#[test]
fn another_origin_or_host_can_neither_read_nor_change_anything() {
    let site = site();
    team_of(&site, &["ada"]);
    let up = site.up();
    let reader = Reader::of(&up);
    let session = Session::begin(&reader, &link(&site, &[]));
    let strangers = [
        ("origin", "https://shop.example"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
        ("host", "shop.example"),
        ("host", "127.0.0.1.shop.example:7411"),
    ];
    for (name, value) in strangers {
        let by_token = |method, path| reader.request(method, path).bearer_auth(&up.token);
        let requests = [
            session.request(&reader, Method::GET, "board"),
            session.filing(&reader).header("outstaff-action", "1"),
            by_token(Method::GET, "/"),
            by_token(Method::GET, "/api/people"),
            by_token(Method::POST, "/api/verbs/ticket_create").json(&json!({ "title": "From afar" })),
        ];
        for request in requests {
            assert_eq!(reader.send(request.header(name, value)).status, 403, "{name}: {value}");
        }
    }
    assert_eq!(reader.send(session.filing(&reader)).status, 403, "a plain form, which any page can send");
    assert_eq!(site.ost(&["ticket", "list"]), json!([]));

    let tunnelled = session.filing(&reader).header("host", "localhost:9000").header("origin", "http://localhost:9000");
    assert_eq!(reader.send(tunnelled.header("outstaff-action", "1")).status, 200);
    assert_eq!(site.ost(&["ticket", "show", "ACME-1"])["author"], "ada");
}

#[test]
fn a_link_signs_in_the_human_that_it_names_for_as_long_as_it_says() {
    let site = site();
    team_of(&site, &["ada", "grace"]);
    let up = site.up();
    let (reader, graces) = (Reader::of(&up), link(&site, &["--as", "grace"]));
    let status = |link: &str| reader.send(reader.request(Method::GET, link)).status;
    assert_eq!(status(&graces.replace("as=grace", "as=ada")), 401);
    assert_eq!(status(&graces.replace("until=", "until=9")), 401);
    assert_eq!(status(&graces[..graces.len() - 2]), 401);
    let key = DashboardKey::new(site.read("state/office/dashboard.key").into());
    let signed = |until, once| key.link("", &Invitation { human: String::new(), until: Timestamp(until), once }, None);
    assert_eq!(status(&signed(1, false)), 401);
    assert_eq!([status(&signed(i64::MAX, true)), status(&signed(i64::MAX, true))], [303, 401]);

    let session = Session::begin(&reader, &graces);
    drop(up);
    let up = site.up();
    let reader = Reader::of(&up);
    assert_eq!(reader.send(session.filing(&reader).header("outstaff-action", "1")).status, 200, "across a restart");
    assert_eq!(site.ost(&["ticket", "show", "ACME-1"])["author"], "grace");
    team_of(&site, &["ada"]);
    site.until("Grace is shut out", || {
        (reader.send(session.request(&reader, Method::GET, "")).status == 401).then_some(())
    });
}

#[test]
fn open_starts_a_browser_with_a_link_that_works_once_and_leads_to_what_was_named() {
    let mut site = site();
    team_of(&site, &["ada"]);
    assert!(site.refused(&["open"]).starts_with("office.not_running"));
    site.write("shared/browser", "#!/bin/sh\nprintf '%s\\n' \"$1\" > ../shared/opened\n");
    site.command("chmod").args(["+x", "../shared/browser"]).status().unwrap();
    site.env.insert("BROWSER", site.path("shared/browser").into());
    let up = site.up();
    site.run(&["open", "acme-1"]).succeeded();
    let opened = site.until("the browser starts", || Some(site.read("shared/opened")).filter(|it| it.ends_with('\n')));
    let reader = Reader::of(&up);
    let [first, second] = [(); 2].map(|()| reader.send(reader.request(Method::GET, opened.trim())));
    assert_eq!((first.status, second.status), (303, 401));
    assert!(reader.get(first.header("location")).header("location").ends_with("/tickets/ACME-1"));
}

#[test]
fn a_cookie_is_refused_once_its_time_is_up() {
    let site = site();
    team_of(&site, &["ada"]);
    let up = site.up();
    let reader = Reader::of(&up);
    let session = Session::begin(&reader, &link(&site, &[]));
    let status = |cookie: String| {
        let session = Session { base: session.base.clone(), cookie };
        reader.send(session.request(&reader, Method::GET, "")).status
    };
    let signed = |until: i64| {
        let key = Hmac::<sha2::Sha256>::new_from_slice(site.read("state/office/dashboard.key").as_bytes()).unwrap();
        let proof = key.chain_update(format!("cookie .{until}")).finalize().into_bytes();
        let proof: Vec<_> = proof[..16].iter().map(|byte| format!("{byte:02x}")).collect();
        format!("outstaff=.{until}.{}", proof.concat())
    };
    assert_eq!([status(signed(i64::MAX)), status(signed(1))], [200, 401]);
    assert_eq!(status(session.cookie.replacen('.', ".9", 1)), 401, "its holder cannot prolong it");
}
