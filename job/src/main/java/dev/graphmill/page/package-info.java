/** What the report and the view share: {@link Page} makes one offline HTML file. */
package dev.graphmill.page;
