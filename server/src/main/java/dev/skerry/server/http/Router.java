package dev.skerry.server.http;

import java.util.List;

/** What all connections share. The last door also takes the paths that no door serves. */
record Router(List<Door> doors, HttpLimits limits, MemoryBudget memory, RequestMeters meters) {
  Door doorFor(String path) {
    for (var door : doors) {
      if (door.serves(path)) {
        return door;
      }
    }
    return defaultDoor();
  }

  Door defaultDoor() {
    return doors.getLast();
  }
}
