package hangproof.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Fails this test, or any test of this class, with a {@link HangError} once it is proved to hang. A test that is slow,
 * or that waits, is left alone. The JVM needs hangproof's agent, or the jar hangproof-test.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@ExtendWith(HangproofExtension.class)
public @interface Hangproof {}
