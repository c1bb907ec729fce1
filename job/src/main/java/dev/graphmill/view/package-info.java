/**
 * {@code graphmill view}: a model, or two, as one offline page. Start at {@link ViewPage}. The
 * inside of every box is laid out here, with the boxes in it closed; the page makes room for those
 * that a reader opens.
 */
package dev.graphmill.view;
