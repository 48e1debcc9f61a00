//! A DNS server on the loopback interface, for `HOOKYARD_DNS_SERVERS`.

use std::net::Ipv4Addr;

use tokio::net::UdpSocket;

const HEADER_BYTES: usize = 12;
const TYPE_A: [u8; 2] = [0, 1];

/// How the server responds to the queries for one name.
pub enum DnsReply {
    /// The name has these A records, and no AAAA record.
    Addresses(Vec<Ipv4Addr>),
    NameNotFound,
    ServerFailure,
    /// The query gets no response.
    Silence,
}

/// Starts a server that passes the first label of each queried name to `get_reply`, and returns the
/// server's address.
pub async fn start_dns_server(get_reply: impl Fn(&str) -> DnsReply + Send + 'static) -> String {
    let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
    let address = socket.local_addr().unwrap().to_string();
    tokio::spawn(async move {
        let mut query = [0; 512];
        while let Ok((_, client)) = socket.recv_from(&mut query).await {
            let label_length = usize::from(query[HEADER_BYTES]);
            let label = String::from_utf8_lossy(&query[HEADER_BYTES + 1..][..label_length]);
            if let Some(response) = build_response(&query, get_reply(&label)) {
                let _ = socket.send_to(&response, client).await;
            }
        }
    });
    address
}

/// Encodes `reply` as RFC 1035 specifies, after the header and the question of `query`.
fn build_response(query: &[u8], reply: DnsReply) -> Option<Vec<u8>> {
    let name_length = query[HEADER_BYTES..].iter().position(|byte| *byte == 0)? + 1;
    let question = &query[HEADER_BYTES..][..name_length + 4];
    let is_for_ipv4 = question[name_length..].starts_with(&TYPE_A);
    let (response_code, addresses) = match reply {
        DnsReply::Addresses(addresses) if is_for_ipv4 => (0, addresses),
        DnsReply::Addresses(_) => (0, Vec::new()),
        DnsReply::ServerFailure => (2, Vec::new()),
        DnsReply::NameNotFound => (3, Vec::new()),
        DnsReply::Silence => return None,
    };

    let id = &query[..2];
    let flags = [0x81, 0x80 | response_code];
    let record_counts = [0, 1, 0, addresses.len() as u8, 0, 0, 0, 0];
    let mut response = [id, &flags, &record_counts, question].concat();
    for address in addresses {
        // A pointer to the question's name, type A, class IN, a TTL of 0, and the data's length.
        response.extend([0xc0, HEADER_BYTES as u8, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4]);
        response.extend(address.octets());
    }
    Some(response)
}
