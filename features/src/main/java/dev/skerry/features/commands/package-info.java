/** The registry of actions, which every door that takes commands goes through. */
package dev.skerry.features.commands;
