/** Collections of JSON documents, their indexes and queries: one store behind two protocols. */
package dev.skerry.features.documents;
