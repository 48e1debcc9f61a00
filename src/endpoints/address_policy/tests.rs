use ipnet::Ipv4Net;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const PRIVATE_RANGES: &[&str] = &[
    "0.0.0.0/8",
    "10.0.0.0/8",
    "100.64.0.0/10",
    "127.0.0.0/8",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "224.0.0.0/3",
];
const PUBLIC_RANGES: &[&str] = &[
    "1.0.0.0/8",
    "11.0.0.0/8",
    "100.128.0.0/9",
    "128.0.0.0/3",
    "172.32.0.0/11",
    "208.0.0.0/4",
];
/// Fragments on which URL parsers are known to disagree.
const URL_FRAGMENTS: &[&str] = &[
    "10.0.0.1",
    "example.com",
    "@",
    ":",
    "/",
    "?",
    "#",
    "\\",
    "%2f",
    "%40",
    "[",
    "]",
    "::1",
    "443",
    ".",
    "é",
];

fn get_error_message(policy: &AddressPolicy, url: &str) -> String {
    policy.parse_destination(url).expect_err(url).to_string()
}

fn is_allowed_by_default(address: &str) -> bool {
    AddressPolicy::default().allows_address(address.parse().unwrap())
}

fn create_dev_policy() -> AddressPolicy {
    AddressPolicy {
        allowed_networks: Vec::new(),
        allows_loopback: true,
    }
}

/// Lists the notations in which a URL can contain one IPv4 address.
fn list_host_notations(address: Ipv4Addr) -> Vec<String> {
    let [first, second, third, fourth] = address.octets();
    let bits = address.to_bits();
    let high_bits = bits >> 16;
    let low_bits = bits & 0xffff;
    vec![
        address.to_string(),
        format!("{address}."),
        bits.to_string(),
        format!("{bits:#x}"),
        format!("0{first:o}.0{second:o}.0{third:o}.0{fourth:o}"),
        format!("{first}.{second}.{low_bits}"),
        format!("{first}%2e{second}。{third}.{fourth}"),
        format!("[::ffff:{address}]"),
        format!("[64:ff9b::{address}]"),
        format!("[2002:{high_bits:x}:{low_bits:x}::1]"),
    ]
}

fn generate_address_in(ranges: &'static [&str]) -> impl Strategy<Value = Ipv4Addr> {
    (prop::sample::select(ranges), any::<u32>()).prop_map(|(range, bits)| {
        let range: Ipv4Net = range.parse().unwrap();
        range.network() | (Ipv4Addr::from_bits(bits) & range.hostmask())
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn private_address_is_rejected_in_every_notation(
        address in generate_address_in(PRIVATE_RANGES),
    ) {
        for host in list_host_notations(address) {
            let url = format!("https://{host}/");
            let message = get_error_message(&AddressPolicy::default(), &url);
            prop_assert!(message.contains("private"), "{host}: {message}");
        }
    }

    #[test]
    fn public_address_is_accepted_in_every_notation(
        address in generate_address_in(PUBLIC_RANGES),
    ) {
        for host in list_host_notations(address) {
            let url = format!("https://{host}/");
            prop_assert!(AddressPolicy::default().parse_destination(&url).is_ok(), "{url}");
        }
    }

    #[test]
    fn allowed_network_admits_only_its_own_addresses(
        address in generate_address_in(&["10.0.0.0/15"]),
    ) {
        let policy = AddressPolicy {
            allowed_networks: vec!["10.1.0.0/16".parse().unwrap()],
            allows_loopback: false,
        };
        let expected = address.octets()[1] == 1;
        prop_assert_eq!(policy.allows_address(address.into()), expected);
        prop_assert_eq!(policy.allows_address(address.to_ipv6_mapped().into()), expected);
    }

    #[test]
    fn ipv6_outside_global_unicast_is_rejected(
        first_segment in prop_oneof![0x100..0x2000u16, 0x4000u16..],
        mut segments: [u16; 8],
    ) {
        segments[0] = first_segment;
        prop_assert!(!AddressPolicy::default().allows_address(segments.into()));
    }

    /// The policy and the HTTP client use different URL parsers.
    #[test]
    fn requested_host_equals_validated_host(
        fragments in prop::collection::vec(prop::sample::select(URL_FRAGMENTS), 1..6),
    ) {
        let url = format!("https://{}", fragments.concat());
        if let Ok(uri) = AddressPolicy::default().parse_destination(&url) {
            let validated = Url::parse(&url).unwrap();
            prop_assert_eq!(uri.host(), validated.host_str());
            prop_assert_ne!(uri.host(), Some("10.0.0.1"));
        }
    }
}

#[test]
fn addresses_next_to_special_ranges_are_allowed() {
    for address in [
        "9.255.255.255",
        "172.15.255.255",
        "192.0.1.0",
        "192.169.0.0",
        "198.20.0.0",
        "223.255.255.255",
        "2001:200::",
        "2606:4700::1",
    ] {
        assert!(is_allowed_by_default(address), "{address}");
    }
}

#[test]
fn addresses_in_special_ranges_are_rejected() {
    for address in [
        "172.31.255.255",
        "192.0.0.170",
        "192.168.255.255",
        "198.19.255.255",
        "203.0.113.9",
        "255.255.255.255",
        "::",
        "::1",
        "::1.1.1.1",
        "64:ff9b:1::1",
        "2001::1",
        "2001:db8::1",
        "3fff::1",
        "fd00::1",
        "fe80::1",
    ] {
        assert!(!is_allowed_by_default(address), "{address}");
    }
}

#[test]
fn error_message_names_the_cause() {
    let long_url = format!("https://example.com/{}", "a".repeat(MAX_URL_CHARS));
    for (url, expected_cause) in [
        ("", "followed by a host"),
        ("example.com/hook", "followed by a host"),
        ("https:///example.com", "followed by a host"),
        ("http://example.com", "HTTPS"),
        ("https://user@example.com", "user name"),
        ("https://example.com/#", "fragment"),
        ("https://example.com:0", "port 0"),
        ("https://example.com:99999", "port"),
        ("https://exa\tmple.com", "control characters"),
        ("https://example.com\\@10.0.0.1", "backslashes"),
        ("https://LOCALHOST./", "private"),
        ("https://app.localhost/", "private"),
        (&long_url, "at most 4096"),
    ] {
        let message = get_error_message(&AddressPolicy::default(), url);
        assert!(message.starts_with("url "), "{url}: {message}");
        assert!(message.contains(expected_cause), "{url}: {message}");
    }
}

#[test]
fn query_is_escaped_only_where_http_requires() {
    for (url, expected) in [
        (
            "https://example.com/a?sig=a%2Fb+c&q='x'&&z=[1]|{}",
            "https://example.com/a?sig=a%2Fb+c&q='x'&&z=[1]|{}",
        ),
        (
            "https://Bücher.example?q=é",
            "https://xn--bcher-kva.example/?q=%C3%A9",
        ),
    ] {
        let uri = AddressPolicy::default().parse_destination(url).unwrap();
        assert_eq!(uri.to_string(), expected);
    }
}

#[test]
fn dev_policy_allows_plain_http_to_loopback() {
    for url in [
        "http://localhost:3000",
        "http://127.0.0.1/",
        "http://[::1]/",
    ] {
        assert!(create_dev_policy().parse_destination(url).is_ok(), "{url}");
    }
}

#[test]
fn dev_policy_requires_https_for_other_hosts() {
    let message = get_error_message(&create_dev_policy(), "http://example.com");
    assert_eq!(message, "url must use HTTPS");
}

#[test]
fn dev_policy_rejects_private_addresses() {
    let message = get_error_message(&create_dev_policy(), "https://10.0.0.1");
    assert!(message.contains("private"), "{message}");
}
