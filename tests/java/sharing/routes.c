/* The native methods of Routes.java. */
#include <jni.h>
#include <unistd.h>

static jweak kept;

JNIEXPORT void JNICALL Java_Routes_keepWeakly(JNIEnv *env, jclass routes, jobject state) {
    kept = (*env)->NewWeakGlobalRef(env, state);
}

JNIEXPORT jobject JNICALL Java_Routes_takeBack(JNIEnv *env, jclass routes) {
    return (*env)->NewLocalRef(env, kept);
}

JNIEXPORT jobject JNICALL Java_Routes_holdAsArgument(JNIEnv *env, jclass routes, jobject state) {
    while (access("go", F_OK) != 0) usleep(5000);
    return state;
}
