/** Topics, and the bindings that turn a published message into jobs. */
package dev.skerry.features.routing;
