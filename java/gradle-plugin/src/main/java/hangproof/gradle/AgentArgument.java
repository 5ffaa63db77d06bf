package hangproof.gradle;

import java.io.File;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.provider.Provider;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.Internal;
import org.gradle.api.tasks.Nested;
import org.gradle.process.CommandLineArgumentProvider;

/** Asks {@code hangproof flag} for the JVM's argument when a task runs, so that other tasks do not need hangproof. */
public abstract class AgentArgument implements CommandLineArgumentProvider {
    @Input
    public abstract Property<Boolean> getEnabled();

    @Nested
    public abstract Executable getExecutable();

    /** The arguments of {@code hangproof flag}. */
    @Input
    public abstract ListProperty<String> getOptions();

    /** Not an output: findings are appended, and its name may hold the process id. */
    @Internal
    public abstract RegularFileProperty getReport();

    @Override
    public Iterable<String> asArguments() {
        if (!getEnabled().get()) {
            return Collections.emptyList();
        }
        if (getReport().isPresent()) {
            File folder = getReport().get().getAsFile().getParentFile();
            // If this fails, hangproof says why it cannot write there.
            folder.mkdirs();
        }
        List<String> arguments = new ArrayList<>(getOptions().get());
        arguments.add(0, "flag");
        return Collections.singletonList(getExecutable().run(arguments));
    }

    void takeOptions(HangproofSettings settings) {
        addOption("after", settings.getAfter());
        addOption("blocked-after", settings.getBlockedAfter());
        addOption("on-hang", settings.getOnHang());
        addOption("hang", joined(settings.getHang()));
        addOption("grace", settings.getGrace());
        addOption("pause", settings.getPause());
        addOption("hold", settings.getHold());
        addOption("ignore", joined(settings.getIgnore()));
        addOption("instrument", joined(settings.getInstrument()));
        addOption("report", settings.getReport().map(file -> file.getAsFile().getPath()));
        addOption("save", settings.getSave().map(folder -> folder.getAsFile().getPath()));
        addOption("redact", settings.getRedact().map(Object::toString));
        getReport().set(settings.getReport());
    }

    private void addOption(String name, Provider<String> value) {
        Provider<List<String>> option = value.map(text -> Collections.singletonList("--" + name + "=" + text));
        getOptions().addAll(option.orElse(Collections.emptyList()));
    }

    /** Has no value for an empty list, which is what a list that was never set holds. */
    private static Provider<String> joined(ListProperty<String> items) {
        return items.map(list -> list.isEmpty() ? null : String.join(":", list));
    }
}
