package hangproof.gradle;

import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Property;

/**
 * The {@code hangproof} block of a project, or of one task. A task has the project's value for whatever it does not set,
 * and an option that neither sets has the agent's default.
 */
public interface HangproofSettings {
    /** Whether JVMs get the agent. True by default, and {@code -Phangproof} overrides it. */
    Property<Boolean> getEnabled();

    /** The {@code hangproof} executable: a name on the PATH, or a path from the project's folder. */
    Property<String> getExecutable();

    /** How long a thread spins in one loop before it is checked, such as {@code 500ms}. */
    Property<String> getAfter();

    /** How long a thread stays in one wait before it is checked. */
    Property<String> getBlockedAfter();

    /** {@code report}, {@code throw} or {@code exit}, for the threads that the JUnit extension does not watch. */
    Property<String> getOnHang();

    /** The verdicts that count as a hang. */
    ListProperty<String> getHang();

    /** How long a verdict other than {@code infinite} must keep holding before it is acted on. */
    Property<String> getGrace();

    /** The longest that a check may stop other threads. */
    Property<String> getPause();

    /** The longest that a check may keep its own thread from running freely. */
    Property<String> getHold();

    /** Patterns of thread names or methods that are meant to spin. */
    ListProperty<String> getIgnore();

    /** Patterns of classes that get probes. */
    ListProperty<String> getInstrument();

    /** A file to which each finding is appended as a line of JSON. Its folder is created. */
    RegularFileProperty getReport();

    /** A folder for the evidence of each finding. */
    DirectoryProperty getSave();

    /** Whether the program's values are kept out of findings and saved files. */
    Property<Boolean> getRedact();
}
