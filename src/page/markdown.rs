use mdream::{HtmlToMarkdownOptions, html_to_markdown};

/// Links and images are resolved against `base_url`.
pub fn convert(html: &str, base_url: &str) -> String {
    html_to_markdown(html, HtmlToMarkdownOptions { origin: Some(base_url.into()), ..HtmlToMarkdownOptions::default() })
}
