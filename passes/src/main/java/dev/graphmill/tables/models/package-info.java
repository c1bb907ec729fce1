/** The tables that describe models of every format: {@code layers} and {@code tensors}. */
package dev.graphmill.tables.models;
