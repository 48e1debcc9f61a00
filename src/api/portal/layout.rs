//! The HTML document around every page: header, navigation and flash message.

use askama::Template;
use axum::http::StatusCode;
use axum::response::Html;

use super::flash::FlashMessage;
use super::response::RenderedPage;
use super::{PortalState, assets};
use crate::auth::{Principal, User, WorkspaceMember};

#[derive(Template)]
#[template(path = "layout.html")]
struct LayoutTemplate<'a> {
    brand: &'a str,
    base_path: &'a str,
    asset_version: &'a str,
    user: Option<&'a User>,
    current_path: &'a str,
    navigation_links: Vec<NavigationLink>,
    flash: Option<FlashMessage>,
    page: &'a RenderedPage,
}

struct NavigationLink {
    path: &'static str,
    label: &'static str,
}

/// Renders the complete document for `page`. `current_path` is relative to the base path.
pub fn render_layout(
    state: &PortalState,
    principal: &Principal,
    current_path: &str,
    flash: Option<FlashMessage>,
    page: &RenderedPage,
) -> Result<Html<String>, StatusCode> {
    let permission = principal.require_workspace_member().ok();
    let template = LayoutTemplate {
        brand: &state.brand,
        base_path: &state.base_path,
        asset_version: &assets::VERSION,
        user: permission.as_ref().map(WorkspaceMember::user),
        current_path,
        navigation_links: list_navigation_links(principal),
        flash,
        page,
    };
    template
        .render()
        .map(Html)
        .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}

/// Lists the sections that `principal` may open.
fn list_navigation_links(principal: &Principal) -> Vec<NavigationLink> {
    let is_admin = principal.require_workspace_admin().is_ok();
    let is_member = principal.require_workspace_member().is_ok();

    let mut links = Vec::new();
    let mut add_link = |path, label| links.push(NavigationLink { path, label });
    if is_admin {
        add_link("endpoints", "Endpoints");
        add_link("events", "Deliveries");
    }
    if is_member {
        add_link("workflows", "Workflows");
    }
    add_link("catalog", "Event catalog");
    if is_admin {
        add_link("audit", "Audit log");
    }
    links
}
