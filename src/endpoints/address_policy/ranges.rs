//! Classifies IP addresses as public or not, according to IANA's special-purpose registries.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{Ipv4Net, Ipv6Net};

const fn ipv4_range(octets: [u8; 4], prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::from_octets(octets), prefix)
}

/// Builds the range that starts with the segments `first` and `second`.
const fn ipv6_range(first: u16, second: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(first, second, 0, 0, 0, 0, 0, 0), prefix)
}

const SPECIAL_RANGES_V4: [Ipv4Net; 16] = [
    ipv4_range([0, 0, 0, 0], 8),        // this network
    ipv4_range([10, 0, 0, 0], 8),       // private
    ipv4_range([100, 64, 0, 0], 10),    // carrier-grade NAT
    ipv4_range([127, 0, 0, 0], 8),      // loopback
    ipv4_range([168, 63, 129, 16], 32), // Azure's host agent, which is in a public range
    ipv4_range([169, 254, 0, 0], 16),   // link-local, with most clouds' metadata services
    ipv4_range([172, 16, 0, 0], 12),    // private
    ipv4_range([192, 0, 0, 0], 24),     // protocol assignments
    ipv4_range([192, 0, 2, 0], 24),     // documentation
    ipv4_range([192, 88, 99, 0], 24),   // 6to4 relays
    ipv4_range([192, 168, 0, 0], 16),   // private
    ipv4_range([198, 18, 0, 0], 15),    // benchmarking
    ipv4_range([198, 51, 100, 0], 24),  // documentation
    ipv4_range([203, 0, 113, 0], 24),   // documentation
    ipv4_range([224, 0, 0, 0], 4),      // multicast
    ipv4_range([240, 0, 0, 0], 4),      // reserved, and broadcast
];

const GLOBAL_UNICAST: Ipv6Net = ipv6_range(0x2000, 0, 3);
const NAT64: Ipv6Net = ipv6_range(0x64, 0xff9b, 96);
const SIX_TO_FOUR: Ipv6Net = ipv6_range(0x2002, 0, 16);

const SPECIAL_RANGES_V6: [Ipv6Net; 3] = [
    ipv6_range(0x2001, 0, 23),     // protocol assignments, with Teredo
    ipv6_range(0x2001, 0xdb8, 32), // documentation
    ipv6_range(0x3fff, 0, 20),     // documentation
];

/// Returns whether `address` is globally routable. An IPv6 address that embeds an IPv4 address is
/// classified by the embedded one.
pub fn is_public(address: IpAddr) -> bool {
    let is_embedded_public = |bits: u128| is_public(Ipv4Addr::from_bits(bits as u32).into());
    match address.to_canonical() {
        IpAddr::V4(address) => !SPECIAL_RANGES_V4
            .iter()
            .any(|range| range.contains(&address)),
        IpAddr::V6(address) if NAT64.contains(&address) => is_embedded_public(address.to_bits()),
        IpAddr::V6(address) if SIX_TO_FOUR.contains(&address) => {
            is_embedded_public(address.to_bits() >> 80)
        }
        IpAddr::V6(address) => {
            GLOBAL_UNICAST.contains(&address)
                && !SPECIAL_RANGES_V6
                    .iter()
                    .any(|range| range.contains(&address))
        }
    }
}
