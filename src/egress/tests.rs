use std::assert_matches;
use std::cell::Cell;
use std::net::{IpAddr, Ipv4Addr};

use async_trait::async_trait;
use fastrand::Rng;
use futures::FutureExt;
use serde_json::{Value, json};
use url::Url;

use super::address::is_public;
use super::*;
use crate::operation::UrlDenial::{self, *};
use crate::operation::{Cause, Failure};

/// Gives one answer for every name, and counts the questions.
struct Dns {
    answer: Result<Vec<IpAddr>, Unresolved>,
    asked: Cell<u32>,
}

#[async_trait(?Send)]
impl Resolver for Dns {
    async fn resolve(&self, _: &str) -> Result<Vec<IpAddr>, Unresolved> {
        self.asked.set(self.asked.get() + 1);
        self.answer.clone()
    }
}

fn dns(addresses: &str) -> Dns {
    Dns { answer: Ok(addresses.split_whitespace().map(|text| text.parse().unwrap()).collect()), asked: Cell::new(0) }
}

fn rules(rules: Value) -> HostRules {
    serde_json::from_value(rules).unwrap()
}

fn policy(exceptions: &str, lists: Value) -> Policy {
    Policy { exceptions: exceptions.parse().unwrap(), rules: rules(lists) }
}

fn admit(policy: &Policy, url: &str, dns: &Dns) -> Result<Url, Failure> {
    policy.admit(url, dns).now_or_never().unwrap()
}

fn denial(policy: &Policy, url: &str, dns: &Dns) -> Option<UrlDenial> {
    admit(policy, url, dns).err().map(|failure| match failure.cause {
        Cause::UrlDenied { reason } => reason,
        other => panic!("{url}: {other:?}"),
    })
}

fn clean(entries: &[&str]) -> Result<Vec<String>, String> {
    HostList::try_from(entries.iter().map(|entry| entry.to_string()).collect::<Vec<_>>()).map(Into::into)
}

#[test]
fn special_ranges_end_where_they_should() {
    let ranges = "10.0.0.0-10.255.255.255 100.64.0.0-100.127.255.255 127.0.0.0-127.255.255.255
        168.63.129.16-168.63.129.16 169.254.0.0-169.254.255.255 172.16.0.0-172.31.255.255 192.0.0.0-192.0.0.255
        192.0.2.0-192.0.2.255 192.88.99.0-192.88.99.255 192.168.0.0-192.168.255.255 198.18.0.0-198.19.255.255
        198.51.100.0-198.51.100.255 203.0.113.0-203.0.113.255";
    for range in ranges.split_whitespace() {
        let (first, last) = range.split_once('-').unwrap();
        let [first, last] = [first, last].map(|text| text.parse::<Ipv4Addr>().unwrap().to_bits());
        let verdicts = [first - 1, first, last, last + 1].map(|bits| is_public(Ipv4Addr::from_bits(bits).into()));
        assert_eq!(verdicts, [true, false, false, true], "{range}");
    }
    let public = "1.0.0.0 223.255.255.255 2000:: 2001:200:: 2001:db7:ffff:: 2001:db9:: 2606:4700::1111 3fff:1000::
        ::ffff:8.8.8.8 64:ff9b::8.8.8.8 2002:808:808::1";
    let special = "0.0.0.0 0.255.255.255 224.0.0.0 240.0.0.0 255.255.255.255 :: ::1 ::8.8.8.8 ::ffff:0:8.8.8.8
        64:ff9b:1::8.8.8.8 100::1 1fff:ffff:: 2001:: 2001:1ff:ffff:: 2001:db8::1 3fff:: 3fff:fff:: 4000:: 5f00::1
        fc00:: fd00:ec2::254 fe80::1 fec0::1 ff02::1";
    for (addresses, expected) in [(public, true), (special, false)] {
        for address in addresses.split_whitespace() {
            assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
        }
    }
}

#[test]
fn some_urls_are_refused_without_a_look_up() {
    let cases: [(UrlDenial, &[&str]); 4] = [
        (InvalidUrl, &["", "example.com", "//a.com", "http://", "http://a b/", "http://[::1", "http://1.2.3.4.5/"]),
        (UnsupportedScheme, &["about:blank", "file:///a", "data:,a", "ws://a.com", "view-source:http://a.com"]),
        (CredentialsInUrl, &["http://me@a.com", "https://:secret@a.com", "http://a.com:80@127.0.0.1/"]),
        (NotPublic, &["http://LOCALHOST.", "http://a.b.localhost", "http://wiki", "http://metadata.google.internal."]),
    ];
    let odd = [
        ("http://localhost../", InvalidUrl),
        ("http://127.0.0.1../", InvalidUrl),
        ("http://[fe80::1%25eth0]/", InvalidUrl),
        ("http://0/", NotPublic),
        ("http://127.1/", NotPublic),
        ("http://①②⑦。0。0。1/", NotPublic),
        ("http://%31%32%37.0.0.1/", NotPublic),
        ("HTTP:\\\\127.0.0.1\\@a.com", NotPublic),
        ("http://local\thost/", NotPublic),
    ];
    let dns = dns("8.8.8.8");
    for (url, reason) in cases.iter().flat_map(|(reason, urls)| urls.iter().map(|url| (*url, *reason))).chain(odd) {
        assert_eq!(denial(&Policy::default(), url, &dns), Some(reason), "{url}");
    }
    assert_eq!(dns.asked.get(), 0);
}

#[test]
fn every_spelling_of_an_address_gets_one_verdict() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..500 {
        let [a, b, c, d] = [rng.choice([8, 10, 100, 127, 172, 198]).unwrap(), rng.u8(..), rng.u8(..), rng.u8(..)];
        let address = Ipv4Addr::new(a, b, c, d);
        let bits = address.to_bits();
        let denying = policy("", json!({ "deny": [address] }));
        let expected = if is_public(address.into()) { [None, Some(NotAllowed)] } else { [Some(NotPublic); 2] };
        for host in [
            format!("{address}."),
            format!("{bits}"),
            format!("0x{bits:X}"),
            format!("0{a:o}.0x{b:x}.{c}.0{d:o}"),
            format!("{a}.{}", bits & 0xff_ffff),
            format!("[::ffff:{address}]"),
            format!("[64:ff9b::{address}]"),
            format!("[2002:{:x}:{:x}::1]", bits >> 16, bits & 0xffff),
        ] {
            let url = format!("http://{host}/");
            assert_eq!([&Policy::default(), &denying].map(|policy| denial(policy, &url, &dns(""))), expected, "{url}");
        }
    }
}

#[test]
fn the_browser_gets_the_url_as_parsed() {
    let url = admit(&Policy::default(), " HTTPS://Bücher.example:443\\a b\n", &dns("8.8.8.8")).unwrap();
    assert_eq!(url.as_str(), "https://xn--bcher-kva.example/a%20b");
}

#[test]
fn every_answer_counts_and_none_is_told() {
    let open = Policy::default();
    assert_eq!(denial(&open, "http://a.com", &dns("8.8.8.8 2606:4700::1")), None);
    let messages = ["10.1.2.3", "8.8.8.8 10.1.2.3", "8.8.8.8 fd00::7", "::ffff:10.1.2.3"].map(|answers| {
        assert_eq!(denial(&open, "http://a.com", &dns(answers)), Some(NotPublic), "{answers}");
        admit(&open, "http://a.com", &dns(answers)).unwrap_err().message
    });
    assert!(messages.iter().all(|message| *message == messages[0]), "{messages:?}");
}

#[test]
fn dns_trouble_fails_closed() {
    for (dns, retryable) in [(dns(""), false), (Dns { answer: Err(Unresolved), asked: Cell::new(0) }, true)] {
        let failure = admit(&Policy::default(), "http://a.com", &dns).unwrap_err();
        assert_eq!((failure.retryable(), failure.cause), (retryable, Cause::UrlDenied { reason: DnsUnavailable }));
    }
}

#[test]
fn exceptions_open_only_what_they_name() {
    let policy = policy(" App.Test.:3000 , 127.0.0.1:80,\r\n10.1.0.0/16,[::1]:81,", json!({}));
    for (url, answers, expected, questions) in [
        ("http://app.test:3000", "", None, 0),
        ("http://app.test:3001", "192.168.0.1", Some(NotPublic), 1),
        ("http://127.0.0.1", "", None, 0),
        ("https://127.0.0.1", "", Some(NotPublic), 0),
        ("http://localhost", "", Some(NotPublic), 0),
        ("http://[::1]:81", "", None, 0),
        ("http://[::ffff:10.1.255.255]", "", None, 0),
        ("http://[64:ff9b::10.1.0.1]", "", Some(NotPublic), 0),
        ("http://10.2.0.0", "", Some(NotPublic), 0),
        ("http://wiki", "10.1.0.9", None, 1),
        ("http://wiki", "10.1.0.9 10.2.0.9", Some(NotPublic), 1),
        ("http://wiki", "", Some(NotPublic), 1),
    ] {
        let dns = dns(answers);
        assert_eq!((denial(&policy, url, &dns), dns.asked.get()), (expected, questions), "{url} {answers}");
    }
    for bad in ["localhost", "::1", "fd00::1:80", "a.com:99999", "http://a.com:80", "10.0.0.0/33", "*.a.com:80"] {
        assert!(bad.parse::<Exceptions>().unwrap_err().contains(bad), "{bad}");
    }
}

#[test]
fn lists_only_narrow_and_deny_wins() {
    let lists = json!({
        "allow": [["a.com", "*.a.com", "*.b.com", "10.0.0.1", "app"], ["*.com", "10.0.0.1"]],
        "deny": ["bad.a.com", "9.9.9.9"],
    });
    let policy = policy("app:80", lists);
    for (url, answers, expected, questions) in [
        ("http://A.com.", "8.8.8.8", None, 1),
        ("http://x.y.a.com", "8.8.8.8", None, 1),
        ("http://x.a.com", "8.8.8.8 9.9.9.9", Some(NotAllowed), 1),
        ("http://x.a.com", "10.0.0.1", Some(NotPublic), 1),
        ("http://10.0.0.1", "", Some(NotPublic), 0),
        ("http://bad.a.com.", "8.8.8.8", Some(NotAllowed), 0),
        ("http://b.com", "8.8.8.8", Some(NotAllowed), 0),
        ("http://xa.com", "8.8.8.8", Some(NotAllowed), 0),
        ("http://a.com.evil.com", "8.8.8.8", Some(NotAllowed), 0),
        ("http://app", "", Some(NotAllowed), 0),
    ] {
        let dns = dns(answers);
        assert_eq!((denial(&policy, url, &dns), dns.asked.get()), (expected, questions), "{url} {answers}");
    }
}

#[test]
fn entries_are_cleaned_or_corrected() {
    let typed = [" Example.COM. ", "example.com", "*.Bücher.example\r\n", "0x7f.1", "::1", "[::1]", "Wiki"];
    assert_eq!(clean(&typed).unwrap(), ["example.com", "*.xn--bcher-kva.example", "127.0.0.1", "[::1]", "wiki"]);
    for (entry, advice) in [
        ("https://me:secret@Example.com/a?b", "write \"example.com\""),
        ("example.com:8080", "write \"example.com\""),
        ("https://*.example.com/", "write \"*.example.com\""),
        (".example.com", "\"*.example.com\""),
        ("*example.com", "\"*.example.com\""),
        ("10.0.0.0/8", "is a range"),
        ("a.com, b.com", "one to an entry"),
        ("a.*.com", "is not a host"),
        ("*.1.2.3.4", "is not a host"),
        ("*", "is not a host"),
        ("", "is not a host"),
    ] {
        let error = clean(&[entry]).unwrap_err();
        assert!(error.contains(advice) && !error.contains("secret"), "{entry}: {error}");
    }
    assert!(clean(&["a.com"; 1_001]).unwrap_err().contains("at most 1000"));
}

#[test]
fn guardrails_are_the_same_rules_or_a_refusal() {
    let guardrails = |lists| rules(lists).guardrails();
    assert_eq!(guardrails(json!({})), Ok(None));
    assert_eq!(guardrails(json!({ "allow": [["a.com"], ["b.com"]] })), Ok(Some(json!({ "allowedDomains": [] }))));
    assert_eq!(
        guardrails(json!({ "allow": [["*.com"], ["*.a.com", "b.com", "c.org"]], "deny": ["x.a.com", "b.com"] })),
        Ok(Some(json!({ "allowedDomains": ["*.a.com"], "deniedDomains": ["x.a.com"] }))),
    );
    let hosts = |count| (0..count).map(|n| format!("h{n}.com")).collect::<Vec<_>>();
    assert!(guardrails(json!({ "allow": [hosts(50)] })).is_ok());
    for lists in [json!({ "allow": [hosts(51)] }), json!({ "deny": hosts(51) }), json!({ "deny": ["2606:4700::1"] })] {
        assert!(guardrails(lists).unwrap_err().message.contains("cannot enforce"));
    }
}

#[test]
fn is_within_agrees_with_trying_every_host() {
    let entries = ["a.com", "*.a.com", "x.a.com", "*.x.a.com", "b.com", "*.com", "c.org"];
    let hosts = ["a.com", "x.a.com", "y.a.com", "y.x.a.com", "b.com", "y.com", "c.org", "y.org"];
    let hosts = hosts.map(|host| Host::parse(host).unwrap());
    let mut rng = Rng::with_seed(2);
    let mut random = || {
        let lists = rng.usize(..3);
        let mut list = || entries.into_iter().filter(|_| rng.u8(..3) == 0).collect::<Vec<_>>();
        rules(json!({ "deny": list(), "allow": (0..lists).map(|_| list()).collect::<Vec<_>>() }))
    };
    for _ in 0..3_000 {
        let (ours, theirs) = (random(), random());
        let expected = hosts.iter().all(|host| !ours.permits(host) || theirs.permits(host));
        assert_eq!(ours.is_within(&theirs), expected, "{ours:?} within {theirs:?}");
    }
    assert!(!rules(json!({ "allow": [["a.com"]] })).is_within(&rules(json!({ "deny": ["9.9.9.9"] }))));
}

#[test]
fn doh_replies_are_read_strictly() {
    let read = |reply: Value| doh::addresses(reply.to_string().as_bytes());
    let records = json!([{ "type": 5, "data": "b." }, { "type": 1, "data": "8.8.8.8" }, { "type": 28, "data": "::1" }]);
    assert_eq!(read(json!({ "Status": 0, "Answer": records })), dns("8.8.8.8 ::1").answer);
    assert_eq!(read(json!({ "Status": 0 })), Ok(vec![]));
    assert_eq!(read(json!({ "Status": 3, "Answer": null })), Ok(vec![]));
    for reply in [
        json!({ "Status": 2, "Answer": records }),
        json!({ "Status": 0, "TC": true, "Answer": records }),
        json!({ "Status": 0, "Answer": [{ "type": 1, "data": "0x7f.1" }] }),
        json!({ "Answer": records }),
    ] {
        assert_eq!(read(reply.clone()), Err(Unresolved), "{reply}");
    }
    let [a, aaaa] = doh::questions(&"https://dns.test/q?ct=json".parse().unwrap(), "a.com");
    assert_eq!([a.query(), aaaa.query()], [Some("ct=json&name=a.com&type=A"), Some("ct=json&name=a.com&type=AAAA")]);
}

#[test]
fn noise_never_panics_and_clean_forms_are_stable() {
    let pieces: Vec<_> = "a|B|.|*.|0x|7f|1|:|[|]|::|/|@|%|é|。|xn--|-| |,|\0|localhost".split('|').collect();
    let mut rng = Rng::with_seed(3);
    for _ in 0..10_000 {
        let text: String = (0..rng.usize(..7)).map(|_| *rng.choice(&pieces).unwrap()).collect();
        if let Ok(once) = clean(&[&text]) {
            assert_eq!(clean(&[&once[0]]).as_ref(), Ok(&once), "{text:?}");
        }
        if let Ok(endpoint) = text.parse::<Endpoint>() {
            assert_eq!(endpoint.to_string().parse(), Ok(endpoint), "{text:?}");
        }
        if let Ok(url) = admit(&Policy::default(), &format!("http://{text}"), &dns("10.0.0.1")) {
            assert_matches!(Host::parse(url.host_str().unwrap()), Some(Host::Address(to)) if is_public(to), "{url}");
        }
        assert_eq!(doh::addresses(text.as_bytes()), Err(Unresolved));
    }
}

#[test]
fn a_debugger_must_be_public_and_encrypted_or_listed() {
    let listed: DebuggerPolicy = " WS://Desk.local:9222/devtools/browser/a ,10.1.0.0/16\r\n[::1]:9333".parse().unwrap();
    for (url, answer, [by_default, when_listed]) in [
        ("wss://a.example.com/key", "93.184.216.34", [true, true]),
        ("ws://a.example.com/key", "93.184.216.34", [false, false]),
        ("wss://a.example.com/key", "93.184.216.34 10.0.0.1", [false, false]),
        ("wss://a.example.com/key", "", [false, false]),
        ("wss://169.254.169.254/key", "", [false, false]),
        ("wss://0x7f.1/key", "", [false, false]),
        ("ws://desk.local:9222/key", "", [false, true]),
        ("ws://desk.local:9223/key", "10.2.0.1", [false, false]),
        ("ws://a.example.com/key", "10.1.2.3", [false, true]),
        ("ws://a.example.com/key", "10.1.2.3 93.184.216.34", [false, false]),
        ("ws://[::1]:9333/key", "", [false, true]),
    ] {
        let url: Url = url.parse().unwrap();
        for (policy, is_admitted) in [(&DebuggerPolicy::default(), by_default), (&listed, when_listed)] {
            let verdict = policy.admit(&url, &dns(answer)).now_or_never().unwrap();
            assert_eq!(verdict.is_ok(), is_admitted, "{url} at {answer}");
            assert!(verdict.err().is_none_or(|failure| !failure.message.contains(url.host_str().unwrap())));
        }
    }
}
