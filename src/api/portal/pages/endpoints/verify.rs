//! The guide to verifying an endpoint's signatures, with sample code.

use askama::Template;
use axum::extract::Path;

use crate::api::portal::context::RequestContext;
use crate::api::portal::formatting;
use crate::api::portal::response::{HandlerResult, render_page};
use crate::endpoints::Endpoint;

struct Snippet {
    language: &'static str,
    install_command: &'static str,
    code: &'static str,
}

/// The first is the default.
const SNIPPETS: &[Snippet] = &[
    Snippet {
        language: "Node.js",
        install_command: "npm install standardwebhooks",
        code: include_str!("../../snippets/node.txt"),
    },
    Snippet {
        language: "Python",
        install_command: "pip install standardwebhooks",
        code: include_str!("../../snippets/python.txt"),
    },
    Snippet {
        language: "Ruby",
        install_command: "gem install standardwebhooks",
        code: include_str!("../../snippets/ruby.txt"),
    },
    Snippet {
        language: "Rust",
        install_command: "cargo add standardwebhooks http",
        code: include_str!("../../snippets/rust.txt"),
    },
];

#[derive(Template)]
#[template(path = "verify.html")]
struct VerificationGuideTemplate<'a> {
    endpoint: &'a Endpoint,
    selected_snippet: &'a Snippet,
}

pub async fn show_verification_guide(
    context: RequestContext,
    Path(id): Path<String>,
) -> HandlerResult {
    let endpoint = context.load_endpoint(&id).await?;
    let language = context.form.get("language");
    let snippet = SNIPPETS.iter().find(|snippet| snippet.language == language);
    let template = VerificationGuideTemplate {
        endpoint: &endpoint,
        selected_snippet: snippet.unwrap_or(&SNIPPETS[0]),
    };
    render_page("Verify signatures", &template)
}
